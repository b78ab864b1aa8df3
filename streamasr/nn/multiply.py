"""Takes a product tile by tile, in the best instructions that give the right integers on this processor."""

import logging
from collections.abc import Callable
from functools import cache

import numpy as np
from numba.core.registry import cpu_target
from numba.extending import overload

from streamasr.jit import trial
from streamasr.nn.instructions import Portable, best_for
from streamasr.nn.kernel import kernel
from streamasr.nn.quantise import BLOCK, quantise
from streamasr.nn.tiles import COLUMNS, LINE, STEPS, ByteTile, FloatTile, sum_bytes, sum_floats, tiled
from streamasr.units import Floats, Ints

log = logging.getLogger(__name__)


@kernel
def address(array: np.ndarray) -> int:
    """numba frees an array after its last use, so take this only of an argument or of the result."""
    return np.int64(array.ctypes.data)  # type: ignore[return-value]


def as_panels(words: Ints) -> Ints:
    """Return quantised rows as (panels, steps, COLUMNS) weights, with 128 added to each byte."""
    steps = words[..., :STEPS].transpose(1, 0, 2).reshape(words.shape[1] // COLUMNS, COLUMNS, -1)
    return (np.ascontiguousarray(steps.transpose(0, 2, 1)).view(np.uint8) ^ 128).view(np.int32)


def float_multiplier(instructions: type[Portable]) -> Callable[[Floats, Floats], Floats]:
    multiply_tile, most_rows = tiled(instructions, FloatTile, sum_floats), instructions.rows

    def multiply(left: Floats, right: Floats) -> Floats:
        (rows, depth), stride = left.shape, 4 * right.shape[1]
        assert depth == len(right) and stride % LINE == 0
        out = np.empty((rows, right.shape[1]), np.float32)
        first_left, first_right, first_out = address(left), address(right), address(out)
        for column in range(0, stride, LINE):
            for row in range(0, rows, most_rows):
                source, target = first_left + 4 * depth * row, first_out + stride * row + column
                tile = FloatTile(source, 4 * depth, first_right + column, stride, target, stride, depth)
                multiply_tile(min(most_rows, rows - row), tile)
        return out

    return multiply


def byte_multiplier(instructions: type[Portable]) -> Callable[[Ints, Ints, Ints], Ints]:
    multiply_tile, most_rows, panels = tiled(instructions, ByteTile, sum_bytes), instructions.rows, instructions.panels

    def multiply(words: Ints, offsets: Ints, weights: Ints) -> Ints:
        blocks, rows, _ = words.shape
        assert weights.shape[1] == blocks * STEPS and offsets.size == rows
        out = np.empty((rows, (len(weights) + -len(weights) % panels) * COLUMNS), np.int32)
        tiles, size, stride = -(-rows // most_rows), weights.strides[0], out.strides[0]
        first_word, first_offset = address(words), address(offsets)
        first_weight, first_out = address(weights), address(out)
        for panel in range(0, len(weights), panels):
            for part in range(tiles):
                row = part * rows // tiles
                tile = ByteTile(
                    inputs=first_word + row * words.strides[1],
                    inputs_stride=words.strides[0],
                    offsets=first_offset + 4 * row,
                    weights=first_weight + panel * size,
                    weights_stride=size if panel + 1 < len(weights) else 0,  # A last, lone panel is taken twice.
                    out=first_out + row * stride + panel * LINE,
                    out_stride=stride,
                    blocks=blocks,
                    # While these panels are in use, each tile fetches its share of the next.
                    ahead=first_weight + (panel + panels) * size + part * panels * size // tiles,
                    ahead_stride=LINE // tiles,
                )
                multiply_tile((part + 1) * rows // tiles - row, tile)
        return out

    return multiply


def checked(instructions: type[Portable]) -> type[Portable]:
    """Return these instructions if they give the portable ones' integers, in tiles of every height."""
    rows = np.random.default_rng(0).standard_normal((3 * COLUMNS, 3 * BLOCK), np.float32)
    weights = as_panels(quantise(rows).words)
    fast, portable = trial(byte_multiplier(instructions)), trial(byte_multiplier(Portable))
    for height in range(1, instructions.rows + 1):
        words, offsets, _ = quantise(rows[:height])
        got, right = (multiply(words, offsets, weights)[:, : len(rows)] for multiply in (fast, portable))
        if not np.array_equal(got, right):
            log.warning(
                "this processor's %s instructions give wrong sums, so slower ones are used", instructions.__name__
            )
            return Portable
    return instructions


def native() -> type[Portable]:
    """The best instructions that this processor claims to have."""
    return best_for(*cpu_target.target_context.codegen().magic_tuple()[1:])


@cache
def chosen() -> type[Portable]:
    """Asked as kernels are compiled, which is on their first use with each kind of processor."""
    return checked(native())


def multiply_floats(left: Floats, right: Floats) -> Floats:
    """Return left @ right. Both are contiguous, and `right` has whole panels."""
    raise NotImplementedError("only kernels can call this")


def multiply_bytes(words: Ints, offsets: Ints, weights: Ints) -> Ints:
    """Return the sums of products of each quantised row with each column of weights, and perhaps more columns."""
    raise NotImplementedError("only kernels can call this")


overload(multiply_floats, strict=False)(lambda left, right: float_multiplier(chosen()))
overload(multiply_bytes, strict=False)(lambda words, offsets, weights: byte_multiplier(chosen()))
