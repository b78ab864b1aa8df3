"""The innermost loops of matrix products, which numba would not keep in registers by itself.

A tile is as many results as the processor's registers hold. Nothing here checks an address: `multiply` does.
"""

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from streamasr.nn.instructions import BYTE, LONG, Portable, Value

COLUMNS = 16
"""Weights are stored in panels of so many columns."""
LINE = 4 * COLUMNS
"""Bytes in a panel's row of results, and in its weights for one step."""
STEPS = 16
"""A step multiplies four inputs. A block is so many steps, after which 16-bit sums are widened."""
WORDS = STEPS + 1
"""A block of inputs ends with its offset."""


class FloatTile(NamedTuple):
    """Addresses, each with the bytes from row to row. The tile is one panel wide, and sums `depth` products."""

    left: Value
    left_stride: Value
    right: Value
    right_stride: Value
    out: Value
    out_stride: Value
    depth: Value


class ByteTile(NamedTuple):
    """Addresses, with the bytes from block to block of `inputs`, from panel to panel of `weights`, and from row
    to row of `out`. At each step, a line for each panel is prefetched from `ahead`, `ahead_stride` apart."""

    inputs: Value
    inputs_stride: Value
    offsets: Value
    weights: Value
    weights_stride: Value
    out: Value
    out_stride: Value
    blocks: Value
    ahead: Value
    ahead_stride: Value


ADDRESSES = {"left", "right", "inputs", "offsets", "weights", "out", "ahead"}
Sums = dict[tuple[int, int], Value]
"""A value for each row, and each vector of its columns."""


def places(code: Portable, rows: int, panels: int) -> list[tuple[int, int]]:
    return list(product(range(rows), range(panels * COLUMNS // code.lanes)))


def line(code: Portable, kind: Value, address: Value) -> list[Value]:
    return [code.load(kind, code.at(address, part, 4 * code.lanes)) for part in range(COLUMNS // code.lanes)]


def sum_floats(code: Portable, tile: FloatTile, rows: int) -> Sums:
    def add_step(sums: Sums, step: Value) -> Sums:
        right = line(code, code.floats, code.at(tile.right, step, tile.right_stride))
        for row, part in sums:
            left = code.broadcast(code.floats, code.at(code.at(tile.left, row, tile.left_stride), step, 4))
            term = code.builder.fmul(left, right[part], flags=["contract"])
            sums[row, part] = code.builder.fadd(sums[row, part], term, flags=["contract"])
        return sums

    return code.repeat(tile.depth, dict.fromkeys(places(code, rows, 1), code.floats(None)), add_step)


def sum_bytes(code: Portable, tile: ByteTile, rows: int) -> Sums:
    builder, every = code.builder, places(code, rows, code.panels)

    def word(block: Value, row: int, step: int) -> Value:
        return code.at(code.at(tile.inputs, block, tile.inputs_stride), row * WORDS + step, 4)

    def add_block(sums: Sums, block: Value) -> Sums:
        first = code.at(tile.weights, block, STEPS * LINE)
        ahead = code.at(tile.ahead, builder.mul(block, LONG(STEPS * code.panels)), tile.ahead_stride)
        for step in range(STEPS):
            weights = []
            for panel in range(code.panels):
                code.prefetch(code.at(ahead, step * code.panels + panel, tile.ahead_stride))
                weights += line(code, code.bytes, code.at(code.at(first, panel, tile.weights_stride), step, LINE))
            for row in range(rows):
                inputs = code.broadcast(code.bytes, word(block, row, step))
                for part, some in enumerate(weights):
                    sums[row, part] = code.add_products(sums[row, part], some, inputs)
        return sums

    def add_narrow_block(totals: Sums, block: Value) -> Sums:
        sums = add_block({(row, part): code.first_sums(word(block, row, STEPS)) for row, part in every}, block)
        return {place: builder.add(totals[place], code.widen(sums[place])) for place in every}

    if code.wide:
        offsets = {(row, part): code.first_sums(code.at(tile.offsets, row, 4)) for row, part in every}
        return code.repeat(tile.blocks, offsets, add_block)
    return code.repeat(tile.blocks, dict.fromkeys(every, code.ints(None)), add_narrow_block)


def tiled(instructions: type[Portable], kind: Any, emit: Callable[[Portable, Any, int], Sums]) -> Any:
    """Return a function of a number of rows and a tile of that kind, for kernels to call."""

    def generate(_: Any, builder: Any, __: Any, arguments: list[Value]) -> None:
        code, fields = (
            instructions(builder),
            dict(zip(kind._fields, cgutils.unpack_tuple(builder, arguments[1]), strict=True)),
        )
        pointers = {name: builder.inttoptr(fields[name], BYTE.as_pointer()) for name in fields if name in ADDRESSES}
        tile = kind(**fields | pointers)
        for rows in range(1, code.rows + 1):
            with builder.if_then(builder.icmp_signed("==", arguments[0], LONG(rows))):
                for (row, part), total in emit(code, tile, rows).items():
                    code.store(total, code.at(code.at(tile.out, row, tile.out_stride), part, 4 * code.lanes))

    signature = types.void(types.int64, types.NamedUniTuple(types.int64, len(kind._fields), kind))
    return intrinsic(lambda _, rows, tile: (signature, generate))
