"""Writes vector code for numba's compiler, and knows how each processor best multiplies bytes."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils

type Value = Any
BYTE, SHORT, INT, LONG, FLOAT = ir.IntType(8), ir.IntType(16), ir.IntType(32), ir.IntType(64), ir.FloatType()


class Portable:
    """Each 32-bit lane multiplies four weights, stored plus 128, by four signed inputs.

    The sums are kept in the lane's two halves and may wrap around, for `quantise` makes the last one fit.
    """

    lanes, rows, panels = 8, 4, 1
    """A vector has so many lanes, and the registers hold the sums of so many rows and panels."""
    wide = False
    """Whether the sums have the whole lane instead, and need no widening."""

    def __init__(self, builder: ir.IRBuilder) -> None:
        self.builder = builder
        self.bytes, self.shorts = ir.VectorType(BYTE, 4 * self.lanes), ir.VectorType(SHORT, 2 * self.lanes)
        self.ints, self.floats = ir.VectorType(INT, self.lanes), ir.VectorType(FLOAT, self.lanes)

    def at(self, address: Value, index: Value, stride: Value) -> Value:
        index, stride = (LONG(value) if isinstance(value, int) else value for value in (index, stride))
        return self.builder.gep(address, [self.builder.mul(index, stride)])

    def load(self, kind: Value, address: Value) -> Value:
        return self.builder.load(self.builder.bitcast(address, kind.as_pointer()), align=4)

    def store(self, value: Value, address: Value) -> None:
        self.builder.store(value, self.builder.bitcast(address, value.type.as_pointer()), align=4)

    def broadcast(self, kind: Value, address: Value) -> Value:
        """Load four bytes into every lane."""
        one = self.builder.insert_element(self.ints(None), self.load(INT, address), INT(0))
        return self.builder.bitcast(self.builder.shuffle_vector(one, one, self.ints(None)), kind)

    def call(self, name: str, result: Value, *arguments: Value) -> Value:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, signature, name), arguments)

    def repeat(self, count: Value, values: dict, advance: Callable[[dict, Value], dict]) -> dict:
        """Write a loop that advances the values by each index below `count`."""
        variables = {name: cgutils.alloca_once_value(self.builder, value) for name, value in values.items()}

        def current() -> dict:
            return {name: self.builder.load(variable) for name, variable in variables.items()}

        with cgutils.for_range(self.builder, count) as loop:
            for name, value in advance(current(), loop.index).items():
                self.builder.store(value, variables[name])
        return current()

    def prefetch(self, address: Value) -> None:
        self.call("llvm.prefetch.p0", ir.VoidType(), address, INT(0), INT(2), INT(1))

    def first_sums(self, offset: Value) -> Value:
        """Start from what makes up for the 128."""
        return self.broadcast(self.ints if self.wide else self.shorts, offset)

    def add_products(self, sums: Value, weights: Value, inputs: Value) -> Value:
        builder, eight = self.builder, self.shorts(8)
        weights, inputs = builder.bitcast(weights, self.shorts), builder.bitcast(inputs, self.shorts)
        low = builder.mul(builder.and_(weights, self.shorts(255)), builder.ashr(builder.shl(inputs, eight), eight))
        high = builder.mul(builder.lshr(weights, eight), builder.ashr(inputs, eight))
        return builder.add(builder.add(sums, low), high)

    def widen(self, sums: Value) -> Value:
        builder, both, half = self.builder, self.builder.bitcast(sums, self.ints), self.ints(16)
        return builder.add(builder.ashr(builder.shl(both, half), half), builder.ashr(both, half))


class Avx2(Portable):
    def add_products(self, sums: Value, weights: Value, inputs: Value) -> Value:
        sums = self.builder.add(sums, self.call("llvm.x86.avx2.pmadd.ub.sw", self.shorts, weights, inputs))
        # Empty assembly keeps the additions in this order. The compiler's own runs out of registers.
        return self.builder.asm(ir.FunctionType(self.shorts, [self.shorts]), "", "=x,0", [sums], True)

    def widen(self, sums: Value) -> Value:
        return self.call("llvm.x86.avx2.pmadd.wd", self.ints, sums, self.shorts(1))


class AvxVnni(Portable):
    rows, wide = 6, True

    def add_products(self, sums: Value, weights: Value, inputs: Value) -> Value:
        factors = (self.builder.bitcast(factor, self.ints) for factor in (weights, inputs))
        return self.call(f"llvm.x86.avx512.vpdpbusd.{32 * self.lanes}", self.ints, sums, *factors)


class Avx512Vnni(AvxVnni):
    lanes, rows, panels = 16, 8, 2


class ArmDot(Portable):
    lanes, wide = 4, True

    def first_sums(self, offset: Value) -> Value:
        return self.ints(None)

    def add_products(self, sums: Value, weights: Value, inputs: Value) -> Value:
        signed = self.builder.xor(weights, self.bytes(-128))
        return self.call("llvm.aarch64.neon.sdot.v4i32.v16i8", self.ints, sums, signed, inputs)


class ArmI8mm(Portable):
    """Its dot product takes the weights as they are stored. Its matrix product would need them in another order."""

    lanes, wide = 4, True

    def add_products(self, sums: Value, weights: Value, inputs: Value) -> Value:
        return self.call("llvm.aarch64.neon.usdot.v4i32.v16i8", self.ints, sums, weights, inputs)


BY_FEATURE = {"+avx512vnni": Avx512Vnni, "+avxvnni": AvxVnni, "+avx2": Avx2, "+i8mm": ArmI8mm, "+dotprod": ArmDot}
"""The fastest first."""


def best_for(processor: str, features: str) -> type[Portable]:
    """All of Apple's processors have the dot product, whether or not their features are listed."""
    usable = (code for feature, code in BY_FEATURE.items() if feature in features.split(","))
    return next(usable, ArmDot if processor.startswith("apple") else Portable)
