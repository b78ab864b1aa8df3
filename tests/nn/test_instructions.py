"""Every set of instructions gives numpy's integers: on this processor, under QEMU, or with its dot product emulated."""

import subprocess

import llvmlite.binding as llvm
import numpy as np
import pytest
from llvmlite import ir
from numba.core.registry import cpu_target

from streamasr.jit import trial
from streamasr.nn.instructions import (
    BY_FEATURE,
    BYTE,
    INT,
    LONG,
    ArmDot,
    ArmI8mm,
    Avx2,
    Avx512Vnni,
    AvxVnni,
    Portable,
    best_for,
)
from streamasr.nn.multiply import as_panels, byte_multiplier, checked
from streamasr.nn.quantise import quantise
from streamasr.nn.tiles import LINE, ByteTile, sum_bytes
from tests.nn.test_kernels import awkward
from tests.support import needs

PROCESSOR, FEATURES = cpu_target.target_context.codegen().magic_tuple()[1:]
ROWS = awkward(256)[20:68]  # Three panels, so that one has no partner.


def factors(rows):
    """Return so many quantised rows, their offsets, the weights, and the product."""
    words, offsets, _ = quantise(ROWS)
    integers = words[..., :-1].swapaxes(0, 1).copy().view(np.int8).reshape(len(ROWS), -1).astype(np.int64)
    return words[:, :rows].copy(), offsets[:rows], as_panels(words), integers[:rows] @ integers.T


def emulated(instructions):
    """Return these instructions with plain arithmetic for the dot product. Only Arm's sdot has signed weights."""

    class Emulated(instructions):
        def call(self, name, result, *arguments):
            if "prefetch" not in name:
                if "emulation" not in self.builder.module.globals:
                    self.define([argument.type for argument in arguments], signed=".sdot." in name)
                name = "emulation"
            return super().call(name, result, *arguments)

        def define(self, kinds, signed):
            function = ir.Function(self.builder.module, ir.FunctionType(self.ints, kinds), "emulation")
            function.linkage = "internal"
            function.attributes.add("noinline")
            builder, wide = ir.IRBuilder(function.append_basic_block()), ir.VectorType(INT, 4 * self.lanes)
            sums, (weights, inputs) = function.args[0], (builder.bitcast(x, self.bytes) for x in function.args[1:])
            terms = builder.mul((builder.sext if signed else builder.zext)(weights, wide), builder.sext(inputs, wide))
            for byte in range(4):
                every_fourth = self.ints(list(range(byte, 4 * self.lanes, 4)))
                sums = builder.add(sums, builder.shuffle_vector(terms, terms, every_fourth))
            builder.ret(sums)

    return Emulated


@pytest.mark.parametrize("feature", BY_FEATURE)
def test_tiles_of_every_height_give_the_exact_sums(feature):
    instructions = BY_FEATURE[feature]
    if feature not in FEATURES.split(","):
        if not instructions.wide:
            pytest.skip(f"needs {feature}")
        instructions = emulated(instructions)
    multiply = trial(byte_multiplier(instructions))
    for rows in range(len(ROWS) + 1):
        *given, product = factors(rows)
        assert np.array_equal(multiply(*given)[:, : len(ROWS)], product)


PRINT_TILE = """
.global _start
_start: sub sp, sp, {size}; mov x0, sp; bl tile
    mov x0, 1; mov x1, sp; mov x2, {size}; mov x8, 64; svc 0  // write
    mov x0, 0; mov x8, 93; svc 0  // exit
"""


def arm_tile(instructions, feature, words, offsets, weights):
    """Return the object code of a function that writes one tile where its argument points."""
    module = ir.Module()
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [BYTE.as_pointer()]), "tile")
    builder = ir.IRBuilder(function.append_basic_block())
    code = instructions(builder)

    def stored(array):
        kind = ir.ArrayType(BYTE, array.nbytes)
        variable = ir.GlobalVariable(module, kind, module.get_unique_name("array"))
        variable.initializer, variable.align = kind(bytearray(array.tobytes())), 16
        return builder.bitcast(variable, BYTE.as_pointer())

    rows, panel, out = len(offsets), stored(weights), function.args[0]
    tile = ByteTile(stored(words), words.strides[0], stored(offsets), panel, 0, out, LINE, LONG(len(words)), panel, 0)
    for (row, part), sums in sum_bytes(code, tile, rows).items():
        code.store(sums, code.at(code.at(out, row, LINE), part, 4 * code.lanes))
    builder.ret_void()
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple("aarch64-linux-gnu").create_target_machine(features=feature, codemodel="small")
    return machine.emit_object(llvm.parse_assembly(str(module)))


@pytest.mark.parametrize("feature", ["+dotprod", "+i8mm"])
def test_arm_tiles_give_the_exact_sums_under_qemu(feature, tmp_path):
    needs("qemu-aarch64", "aarch64-linux-gnu-ld")
    *given, product = factors(BY_FEATURE[feature].rows)
    (tmp_path / "tile.o").write_bytes(arm_tile(BY_FEATURE[feature], feature, *given))
    start = PRINT_TILE.format(size=len(product) * LINE)
    subprocess.run(["aarch64-linux-gnu-as", "-o", "start.o"], input=start, text=True, cwd=tmp_path, check=True)
    subprocess.run(["aarch64-linux-gnu-ld", "start.o", "tile.o", "-o", "tile"], cwd=tmp_path, check=True)
    printed = subprocess.check_output(["qemu-aarch64", "-cpu", "max", tmp_path / "tile"])
    assert np.array_equal(np.frombuffer(printed, np.int32).reshape(-1, 16), product[:, :16])


def test_instructions_that_give_other_sums_give_way_to_the_portable_ones(caplog):
    class Saturating(Portable):
        rows = 1

        def widen(self, sums):
            return self.call("llvm.smin.v8i32", self.ints, super().widen(sums), self.ints(2**15))

    assert checked(Saturating) is Portable
    assert "Saturating instructions give wrong sums" in caplog.text


def test_this_processor_passes_the_check():
    assert checked(best := best_for(PROCESSOR, FEATURES)) is best


@pytest.mark.parametrize(
    ("processor", "features", "best"),
    [
        ("znver5", "+avx2,+avx512vnni,+avxvnni", Avx512Vnni),
        ("alderlake", "+avx2,-avx512vnni,+avxvnni", AvxVnni),
        ("znver3", "+avx2,-avx512vnni,-avxvnni", Avx2),
        ("nehalem", "-avx2", Portable),
        ("apple-m1", "", ArmDot),
        ("neoverse-v1", "+dotprod,+i8mm", ArmI8mm),
    ],
)
def test_each_processor_gets_its_fastest_instructions(processor, features, best):
    assert best_for(processor, features) is best
