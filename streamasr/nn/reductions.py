"""Sums and maxima of floats, in vectors. Every processor adds in the same order."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from streamasr.nn.instructions import FLOAT, INT, Portable, Value
from streamasr.nn.kernel import bits, kernel
from streamasr.units import Floats

LANES = 16


def summing(_: Any, values: Any, first: Any, count: Any) -> Any:
    """Return the signature and the code of `sum_vectors`."""

    def generate(context: Any, builder: Any, __: Any, arguments: list[Value]) -> Value:
        code, vector = Portable(builder), ir.VectorType(FLOAT, LANES)
        start = code.at(context.make_array(values)(context, builder, arguments[0]).data, arguments[1], 1)

        def add_vector(sums: dict[int, Value], index: Value) -> dict[int, Value]:
            return {0: builder.fadd(sums[0], code.load(vector, code.at(start, index, LANES)))}

        sums = code.repeat(arguments[2], {0: vector([-0.0] * LANES)}, add_vector)[0]
        while half := sums.type.count // 2:
            lanes = (ir.VectorType(INT, half)(list(range(lane, lane + half))) for lane in (0, half))
            sums = builder.fadd(*(builder.shuffle_vector(sums, sums, some) for some in lanes))
        return builder.extract_element(sums, INT(0))

    return types.float32(types.float32[::1], types.int64, types.int64), generate


sum_vectors: Any = intrinsic(summing)
"""Sums `count` vectors of contiguous `values`, from index `first` on."""


@kernel
def total(values: Floats) -> np.float32:
    result = sum_vectors(values, 0, values.size // LANES)
    for at in range(values.size - values.size % LANES, values.size):
        result += values[at]
    return result


@kernel
def ordered(word: np.int32) -> np.int32:
    """Make the bits of any float sort as it does, or undo that."""
    return np.int32(word ^ (word >> 31 & 0x7FFFFFFF))


@kernel
def largest(values: Floats) -> np.float32:
    top = ordered(bits(values[0]))
    for at in range(values.size):
        top = max(top, ordered(bits(values[at])))
    return np.int32(ordered(top)).view(np.float32)
