"""Matrix products: of floats, and of floats with 8-bit weights."""

from typing import NamedTuple

import numpy as np

from streamasr.nn.kernel import bits, kernel
from streamasr.nn.quantise import quantise
from streamasr.nn.tiles import COLUMNS, LINE, ROWS, STEPS, Tile, byte_tile, float_tile
from streamasr.units import Floats, Ints


class Linear(NamedTuple):
    """weights: (panels, steps, COLUMNS), four bytes in each. scale, bias: (outputs,)."""

    weights: Ints
    scale: Floats
    bias: Floats


@kernel
def address(array: np.ndarray) -> int:
    """numba frees an array after its last use, so take this inside the loop that needs it."""
    return np.int64(array.ctypes.data)  # type: ignore[return-value]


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
    rows, depth = left.shape
    assert depth == len(right)
    wide = resized(right, right.shape[1] + -right.shape[1] % COLUMNS)
    out = np.empty((rows, wide.shape[1]), np.float32)
    stride = 4 * wide.shape[1]
    for column in range(0, stride, LINE):
        for row in range(0, rows, ROWS):
            source, target = address(left) + 4 * depth * row, address(out) + stride * row + column
            tile = Tile(source, 4 * depth, address(wide) + column, stride, target, stride, depth, 0)
            float_tile(min(ROWS, rows - row), tile)
    return resized(out, right.shape[1])


def pack(weight: Floats, bias: Floats) -> Linear:
    """weight: (outputs, inputs)."""
    words, scale = quantise(np.pad(weight, [(0, -len(weight) % COLUMNS), (0, 0)]).astype(np.float32, order="C"))
    panels = words[..., :STEPS].reshape(len(words) // COLUMNS, COLUMNS, -1).transpose(0, 2, 1)
    unsigned = np.ascontiguousarray(panels).view(np.uint8) ^ 128
    return Linear(unsigned.view(np.int32), scale[: len(weight)].copy(), bias.astype(np.float32))


@kernel
def linear(rows: Floats, layer: Linear) -> Floats:
    """Return rows @ weight.T + bias."""
    words, scales = quantise(rows)
    weights, count, blocks = layer.weights, len(rows), words.shape[1]
    assert weights.shape[1] == blocks * STEPS and layer.bias.size == layer.scale.size <= len(weights) * COLUMNS
    out = np.empty((count, len(weights) * COLUMNS), np.float32)
    tiles, size, stride = -(-count // ROWS), weights.strides[0], out.strides[0]
    for panel in range(len(weights)):
        right = address(weights) + panel * size
        for part in range(tiles):
            # While a panel is in use, each tile fetches its share of the next, so memory is never waited for.
            row, ahead = part * count // tiles, right + size + part * size // tiles
            left, target = address(words) + row * words.strides[0], address(out) + row * stride + panel * LINE
            tile = Tile(left, words.strides[0], right, LINE // tiles, target, stride, blocks, ahead)
            byte_tile((part + 1) * count // tiles - row, tile)
    for row in range(count):
        for column in range(layer.bias.size):
            total = np.float32(bits(out[row, column]))  # The tiles wrote integers.
            out[row, column] = total * scales[row] * layer.scale[column] + layer.bias[column]
    return resized(out, layer.bias.size)
