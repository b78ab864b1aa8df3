"""Writes vector code for numba's compiler, and knows how each processor best multiplies bytes."""

from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils

Value: TypeAlias = Any
BYTE, SHORT, INT, LONG, FLOAT = ir.IntType(8), ir.IntType(16), ir.IntType(32), ir.IntType(64), ir.FloatType()


class Portable:
    """Each 32-bit lane multiplies four weights, stored plus 128, by four signed inputs.

    The sums are kept in the lane's two halves and may wrap around, for `quantise` makes the last one fit.
    """

    lanes = 8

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

    def prefetch(self, address: Value) -> None:
        self.call("llvm.prefetch.p0", ir.VoidType(), address, INT(0), INT(2), INT(1))

    def first_sums(self, correction: Value) -> Value:
        return self.broadcast(self.shorts, correction)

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


class ArmDot(Portable):
    lanes = 4

    def first_sums(self, correction: Value) -> Value:
        return self.ints(None)

    def add_products(self, sums: Value, weights: Value, inputs: Value) -> Value:
        signed = self.builder.xor(weights, self.bytes(-128))
        return self.call("llvm.aarch64.neon.sdot.v4i32.v16i8", self.ints, sums, signed, inputs)

    def widen(self, sums: Value) -> Value:
        return sums


def best_for(processor: str, features: str) -> type[Portable]:
    """All of Apple's processors have the dot product, whether or not their features are listed."""
    if "+dotprod" in features or processor.startswith("apple"):
        return ArmDot
    return Avx2 if "+avx2" in features else Portable
