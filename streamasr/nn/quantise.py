"""Turns both factors of a product into bytes.

The usual 8-bit product widens every step's result to 32 bits, which on AVX2 costs as much as the multiplication.
Here rows are scaled so that no half of a block is longer than NORM. The dot product of two halves then fits in
16 bits (Cauchy-Schwarz), so sums are widened once a block, and are exact on every processor.
"""

from typing import NamedTuple

import numpy as np

from streamasr.nn.kernel import bits, kernel
from streamasr.nn.reductions import LANES, sum_vectors
from streamasr.nn.tiles import STEPS, WORDS
from streamasr.units import Floats, Ints

BLOCK = 4 * STEPS
NORM = np.float32(178)
"""Rounding adds at most 2.83, and 180.83 squared is under 2 ** 15."""
PAIR = np.float32(127)
"""AVX2 saturates the sum of each two products, unless their inputs' sizes add up to 128 or less."""
ROTATIONS = 3


class Quantised(NamedTuple):
    """words: (blocks, rows, WORDS), four signed bytes in each. offsets, scales: (rows,).

    An offset makes up for the 128 that weights are stored with. A block's last word holds one for each of its halves.
    """

    words: Ints
    offsets: Ints
    scales: Floats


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
def step_size(values: Floats, squares: Floats) -> np.float32:
    """Return the finest step that keeps to NORM and PAIR. Two inputs STEPS apart make a pair. `squares` is scratch."""
    energy, peak = bits(np.float32(1e-20)), np.int32(0)
    for at in range(values.size):
        squares[at] = values[at] * values[at]
    for half in range(0, values.size, BLOCK // 2):
        energy = max(energy, bits(sum_vectors(squares, half, BLOCK // 2 // LANES)))
    for at in range(values.size - STEPS):
        peak = max(peak, bits(abs(values[at]) + abs(values[np.uint64(at + STEPS)])))
    return max(np.sqrt(np.int32(energy).view(np.float32)) / NORM, np.int32(peak).view(np.float32) / PAIR)


@kernel
def quantise(rows: Floats) -> Quantised:
    """Each row has its own scale, so its result does not depend on the others."""
    blocks = -(-rows.shape[1] // BLOCK)
    words = np.empty((blocks, len(rows), WORDS), np.int32)
    offsets, scales = np.zeros(len(rows), np.int32), np.empty(len(rows), np.float32)
    values, whole = np.empty(blocks * BLOCK, np.float32), np.empty(blocks * BLOCK, np.int32)
    for row in range(len(rows)):
        for at in range(rows.shape[1]):
            values[at] = rows[row, at]
        values[rows.shape[1] :] = 0
        rotate(values)
        scales[row] = step_size(values, whole.view(np.float32))
        gain = np.float32(1) / scales[row]
        for at in range(values.size):
            whole[at] = np.rint(values[at] * gain)
        for block in range(blocks):
            low = high = np.int32(0)
            for step in range(STEPS):
                first, apart = np.uint64(BLOCK * block + step), np.uint64(STEPS)
                a, b = whole[first], whole[first + apart]
                c, d = whole[first + apart + apart], whole[first + apart + apart + apart]
                words[block, row, step] = a & 255 | (b & 255) << 8 | (c & 255) << 16 | d << 24
                low, high = np.int32(low + a + b), np.int32(high + c + d)
            words[block, row, STEPS] = -128 * low & 0xFFFF | -128 * high << 16
            offsets[row] -= 128 * (low + high)
    return Quantised(words, offsets, scales)
