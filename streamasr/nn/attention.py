"""The parts of attention. Keys and values are kept by head, as the upper halves of their floats (bfloat16)."""

import numpy as np
from numpy.typing import NDArray

from streamasr.nn.kernel import bits, kernel
from streamasr.nn.layers import ONE, Projection, copy, exponentiate, project
from streamasr.nn.products import matmul
from streamasr.nn.reductions import total
from streamasr.nn.tiles import COLUMNS
from streamasr.units import Floats

type BFloat16s = NDArray[np.uint16]


@kernel
def to_bfloat16(rows: Floats, column: int, memory: BFloat16s, first: int) -> None:
    """Write `rows`, from that column on, into (heads, places, head size) `memory` from place `first` on."""
    heads, places, size = memory.shape
    assert 0 <= first <= places - len(rows) and column + heads * size <= rows.shape[1]
    for head in range(heads):
        for row in range(len(rows)):
            source, target = rows[row, column + head * size :], memory[head, first + row]
            for at in range(size):
                target[at] = (bits(source[at]) + 0x8000) >> 16


@kernel
def project_qkv(x: Floats, layer: Projection, queries: Floats, memory: BFloat16s, first: int) -> None:
    """Fill `queries`, and `memory`: (2 * heads, places, head size) keys and then values."""
    fused = project(x, layer)
    copy(fused, queries)
    to_bfloat16(fused, x.shape[1], memory, first)


@kernel
def from_bfloat16(values: BFloat16s) -> Floats:
    out, source = np.empty(values.size, np.float32), values.ravel()
    for at in range(out.size):
        out[at] = np.uint32(np.uint32(source[at]) << 16).view(np.float32)
    return out.reshape(values.shape)


@kernel
def attention_scores(queries: Floats, head: int, bias: Floats, keys: BFloat16s) -> Floats:
    """Return (keys, queries or more) scaled products of one head's keys with its biased queries."""
    size = keys.shape[1]
    assert bias.size == size and (head + 1) * size <= queries.shape[1]
    columns, scale = np.zeros((size, len(queries) + -len(queries) % COLUMNS), np.float32), np.float32(size**-0.5)
    for row in range(len(queries)):
        query = queries[row, head * size :]
        for at in range(size):
            columns[at, row] = (query[at] + bias[at]) * scale
    return matmul(from_bfloat16(keys), columns)


@kernel
def softmax_values(scores: Floats, values: BFloat16s, out: Floats, head: int) -> None:
    """Fill a head's columns of `out` with its values, weighed by the softmax of (queries, keys) `scores`."""
    shares = np.empty(len(scores), np.float32)
    for row in range(len(scores)):
        exponentiate(scores[row])
        shares[row] = ONE / total(scores[row])
    mixed = matmul(scores, from_bfloat16(values))
    for row in range(len(mixed)):
        target = out[row, head * mixed.shape[1] :]
        for at in range(mixed.shape[1]):
            target[at] = mixed[row, at] * shares[row]
