"""The innermost loops of matrix products, which numba would not keep in registers by itself.

A tile is up to ROWS by COLUMNS results. Nothing here checks an address: `products` does.
"""

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from streamasr.nn.instructions import BYTE, LONG, Portable, Value, best_for

ROWS, COLUMNS = 4, 16
LINE = 4 * COLUMNS
"""Bytes in a tile's row of results, and in the weights of one step."""
STEPS = 16
"""A step multiplies four inputs. A block is so many steps, and then its sums are widened to 32 bits."""


class Tile(NamedTuple):
    """Addresses, each with its stride in bytes. `depth` counts floats or blocks. A product of bytes has its
    weights back to back, and prefetches a line from `ahead` at each step, `right_stride` apart."""

    left: Value
    left_stride: Value
    right: Value
    right_stride: Value
    out: Value
    out_stride: Value
    depth: Value
    ahead: Value


ADDRESSES = "left", "right", "out", "ahead"
Sums = dict[tuple[int, int], Value]
"""A variable for each row, and each vector of its columns."""


def zeroed(code: Portable, kind: Value, rows: int) -> Sums:
    places = product(range(rows), range(COLUMNS // code.lanes))
    return {place: cgutils.alloca_once_value(code.builder, kind(None)) for place in places}


def line(code: Portable, kind: Value, address: Value) -> list[Value]:
    return [code.load(kind, code.at(address, part, 4 * code.lanes)) for part in range(COLUMNS // code.lanes)]


def sum_floats(code: Portable, tile: Tile, rows: int) -> Sums:
    builder, totals = code.builder, zeroed(code, code.floats, rows)
    with cgutils.for_range(builder, tile.depth) as step:
        right = line(code, code.floats, code.at(tile.right, step.index, tile.right_stride))
        for (row, part), total in totals.items():
            left = code.broadcast(code.floats, code.at(code.at(tile.left, row, tile.left_stride), step.index, 4))
            term = builder.fmul(left, right[part], flags=["contract"])
            builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
    return totals


def sum_bytes(code: Portable, tile: Tile, rows: int) -> Sums:
    builder, totals = code.builder, zeroed(code, code.ints, rows)
    with cgutils.for_range(builder, tile.depth) as block:
        first = builder.mul(block.index, LONG(STEPS))
        left = [code.at(code.at(tile.left, row, tile.left_stride), block.index, 4 * STEPS + 4) for row in range(rows)]
        sums = {(row, part): code.first_sums(code.at(left[row], STEPS, 4)) for row, part in totals}
        for step in range(STEPS):
            code.prefetch(code.at(code.at(tile.ahead, first, tile.right_stride), step, tile.right_stride))
            weights = line(code, code.bytes, code.at(code.at(tile.right, first, LINE), step, LINE))
            for row in range(rows):
                inputs = code.broadcast(code.bytes, code.at(left[row], step, 4))
                for part, some in enumerate(weights):
                    sums[row, part] = code.add_products(sums[row, part], some, inputs)
        for place, total in totals.items():
            builder.store(builder.add(builder.load(total), code.widen(sums[place])), total)
    return totals


def tiled(emit: Callable[[Portable, Tile, int], Sums]) -> Any:
    """Return a function of a number of rows and a Tile, for kernels to call."""

    def generate(context: Any, builder: Any, _: Any, arguments: list[Value]) -> None:
        code = best_for(*context.codegen().magic_tuple()[1:])(builder)
        tile = Tile(*cgutils.unpack_tuple(builder, arguments[1]))
        tile = tile._replace(**{name: builder.inttoptr(getattr(tile, name), BYTE.as_pointer()) for name in ADDRESSES})
        for rows in range(1, ROWS + 1):
            with builder.if_then(builder.icmp_signed("==", arguments[0], LONG(rows))):
                for (row, part), total in emit(code, tile, rows).items():
                    start = code.at(tile.out, row, tile.out_stride)
                    code.store(builder.load(total), code.at(start, part, 4 * code.lanes))

    signature = types.void(types.int64, types.NamedUniTuple(types.int64, len(Tile._fields), Tile))
    return intrinsic(lambda _, rows, tile: (signature, generate))


float_tile, byte_tile = tiled(sum_floats), tiled(sum_bytes)
