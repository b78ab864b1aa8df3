"""Matrix products: of floats, and of floats with 8-bit weights."""

from typing import NamedTuple

import numpy as np

from streamasr.nn.kernel import bits, kernel
from streamasr.nn.multiply import as_panels, multiply_bytes, multiply_floats
from streamasr.nn.quantise import quantise
from streamasr.nn.tiles import COLUMNS
from streamasr.units import Floats, Ints


class Linear(NamedTuple):
    """weights: (panels, steps, COLUMNS), four bytes in each. scale, bias: (outputs,)."""

    weights: Ints
    scale: Floats
    bias: Floats


@kernel
def resized(matrix: Floats, columns: int) -> Floats:
    """Drop columns, or add zeros."""
    if columns == matrix.shape[1]:
        return matrix
    out = np.zeros((len(matrix), columns), np.float32)
    for row in range(len(matrix)):
        for column in range(min(columns, matrix.shape[1])):
            out[row, column] = matrix[row, column]
    return out


@kernel
def matmul(left: Floats, right: Floats) -> Floats:
    """Both are contiguous."""
    wide = resized(right, right.shape[1] + -right.shape[1] % COLUMNS)
    return resized(multiply_floats(left, wide), right.shape[1])


def pack(weight: Floats, bias: Floats) -> Linear:
    """weight: (outputs, inputs)."""
    words, _, scale = quantise(np.pad(weight, [(0, -len(weight) % COLUMNS), (0, 0)]).astype(np.float32, order="C"))
    return Linear(as_panels(words), scale[: len(weight)].copy(), bias.astype(np.float32))


@kernel
def linear(rows: Floats, layer: Linear) -> Floats:
    """Return rows @ weight.T + bias."""
    words, offsets, scales = quantise(rows)
    assert layer.bias.size == layer.scale.size <= len(layer.weights) * COLUMNS
    out = multiply_bytes(words, offsets, layer.weights).view(np.float32)
    for row in range(len(rows)):
        for column in range(layer.bias.size):
            total = np.float32(bits(out[row, column]))  # The tiles wrote integers.
            out[row, column] = total * scales[row] * layer.scale[column] + layer.bias[column]
    return resized(out, layer.bias.size)
