"""Matrix products: of floats, and of floats with 8-bit weights.

The usual 8-bit product widens every step's result to 32 bits, which on AVX2 costs as much as the multiplication.
Here both factors are scaled so that no half of a block is longer than NORM. Its dot product then fits in 16 bits
(Cauchy-Schwarz), so sums are widened once a block, and are exact on every processor.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from streamasr.acoustic.neural.tiles import COLUMNS, LINE, ROWS, STEPS, Tile, byte_tile, float_tile
from streamasr.units import Floats, Ints

kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")

BLOCK = 4 * STEPS
NORM = np.float32(178)
"""Rounding adds at most 2.83, and 180.83 squared is under 2 ** 15."""
PAIR = np.float32(127)
"""AVX2 saturates the sum of each two products, unless their inputs' sizes add up to 128 or less."""
ROTATIONS = 3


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
            float_tile(
                min(ROWS, rows - row), Tile(source, 4 * depth, address(wide) + column, stride, target, stride, depth, 0)
            )
    return resized(out, right.shape[1])


@kernel
def rotate(values: Floats) -> None:
    """Spread each outlier over 64 places. Done to both factors, this orthogonal map leaves their product alone."""
    run = np.uint64(values.size)  # Signed indices might be negative, and would not be vectorised.
    for _ in range(ROTATIONS):
        run >>= np.uint64(2)
        for start in range(np.uint64(0), np.uint64(values.size), np.uint64(4) * run):
            for a in range(start, start + run):
                places = a, a + run, a + run + run, a + run + run + run
                half = np.float32(0.5) * (values[a] + values[places[1]] + values[places[2]] + values[places[3]])
                for place in places:
                    values[place] -= half


@kernel
def bits(x: np.float32) -> np.int32:
    """A positive float's bits sort as it does. A maximum of integers is vectorised, and one of floats is not."""
    return np.float32(x).view(np.int32)


@kernel
def step_size(values: Floats) -> np.float32:
    """Return the finest step that keeps to NORM and PAIR. Two inputs STEPS apart make a pair."""
    halves, energy, peak = values.reshape(-1, 2 * STEPS), np.float32(1e-20), np.int32(0)
    for half in range(len(halves)):
        total = np.float32(0)
        for at in range(halves.shape[1]):
            total += halves[half, at] * halves[half, at]
        energy = max(energy, total)
    for at in range(values.size - STEPS):
        peak = max(peak, bits(abs(values[at]) + abs(values[np.uint64(at + STEPS)])))
    return max(np.sqrt(energy) / NORM, np.int32(peak).view(np.float32) / PAIR)


@kernel
def quantise(rows: Floats) -> tuple[Ints, Floats]:
    """Return (rows, blocks, STEPS + 1) words of four signed bytes, and each row's scale.

    Each row has its own scale, so its result does not depend on the others. A block's last word holds what
    makes up for the 128 that weights are stored with.
    """
    blocks = -(-rows.shape[1] // BLOCK)
    words, scales = np.empty((len(rows), blocks, STEPS + 1), np.int32), np.empty(len(rows), np.float32)
    values, whole = np.empty(blocks * BLOCK, np.float32), np.empty(blocks * BLOCK, np.int32)
    for row in range(len(rows)):
        for at in range(rows.shape[1]):
            values[at] = rows[row, at]
        values[rows.shape[1] :] = 0
        rotate(values)
        scales[row] = step_size(values)
        gain = np.float32(1) / scales[row]
        for at in range(values.size):
            whole[at] = np.rint(values[at] * gain)
        for block in range(blocks):
            low = high = np.int32(0)
            for step in range(STEPS):
                first, apart = np.uint64(BLOCK * block + step), np.uint64(STEPS)
                a, b = whole[first], whole[first + apart]
                c, d = whole[first + apart + apart], whole[first + apart + apart + apart]
                words[row, block, step] = a & 255 | (b & 255) << 8 | (c & 255) << 16 | d << 24
                low, high = np.int32(low + a + b), np.int32(high + c + d)
            words[row, block, STEPS] = -128 * low & 0xFFFF | -128 * high << 16
    return words, scales


def pack(weight: Floats, bias: Floats) -> Linear:
    """weight: (outputs, inputs)."""
    words, scale = quantise(np.pad(weight, [(0, -len(weight) % COLUMNS), (0, 0)]).astype(np.float32, order="C"))
    panels = words[..., :STEPS].reshape(len(words) // COLUMNS, COLUMNS, -1).transpose(0, 2, 1)
    return Linear(
        np.ascontiguousarray(panels) ^ np.int32(-0x7F7F7F80), scale[: len(weight)].copy(), bias.astype(np.float32)
    )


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
        for tile in range(tiles):
            # While a panel is in use, each tile fetches its share of the next, so memory is never waited for.
            row, ahead = tile * count // tiles, right + size + tile * size // tiles
            left, target = address(words) + row * words.strides[0], address(out) + row * stride + panel * LINE
            byte_tile(
                (tile + 1) * count // tiles - row,
                Tile(left, words.strides[0], right, LINE // tiles, target, stride, blocks, ahead),
            )
    for row in range(count):
        for column in range(layer.bias.size):
            total = np.float32(np.float32(out[row, column]).view(np.int32))
            out[row, column] = total * scales[row] * layer.scale[column] + layer.bias[column]
    return resized(out, layer.bias.size)
