"""One conformer layer, in three steps. Between them, a frame needs what its neighbours have put in the cache.

Each step changes (frames, hidden) `x` in place. Positions are indices into the layer's cache: `here` is that
of the first row of `x`, and the frames from `start` to `end` may be looked at.
"""

from typing import NamedTuple

import numpy as np

from streamasr.nn.attention import BFloat16s, attention_scores, from_bfloat16, project_qkv, softmax_values, to_bfloat16
from streamasr.nn.kernel import kernel
from streamasr.nn.layers import FeedForward, Norm, Projection, add, copy, gated, norm, project, silu
from streamasr.nn.products import Linear, linear
from streamasr.units import Floats


class Opening(NamedTuple):
    feed_forward: FeedForward
    queries_keys_values: Projection


class Attention(NamedTuple):
    """distances: (heads, 2 * reach + 1, head size), for a key as far behind its query as may be, to one as far
    ahead. The biases are (heads, head size). `gates` begins the convolution."""

    distances: BFloat16s
    key_bias: Floats
    distance_bias: Floats
    out: Linear
    gates: Projection


class Convolution(NamedTuple):
    """filters: (kernel, hidden), with the batch norm folded in. The rest of the layer follows."""

    filters: Floats
    bias: Floats
    out: Linear
    feed_forward: FeedForward
    norm: Norm


class Layer(NamedTuple):
    opening: Opening
    attention: Attention
    convolution: Convolution


@kernel
def feed_forward(x: Floats, layer: FeedForward) -> None:
    add(x, linear(silu(project(x, layer.expand)), layer.contract))


@kernel
def begin(x: Floats, layer: Opening, queries: Floats, memory: BFloat16s, here: int) -> None:
    feed_forward(x, layer.feed_forward)
    project_qkv(x, layer.queries_keys_values, queries, memory, here)


@kernel
def attend(
    x: Floats, layer: Attention, queries: Floats, memory: BFloat16s, taps: BFloat16s, start: int, here: int, end: int
) -> None:
    """Attend, and fill `taps`: (1, places, hidden) inputs of the convolution."""
    (frames, size), heads, level = x.shape, len(layer.distances), layer.distances.shape[1] // 2
    assert end - start <= level and len(memory) == 2 * heads
    mixed, scores = np.empty_like(x), np.empty((frames, end - start), np.float32)
    for head in range(heads):
        by_key = attention_scores(queries, head, layer.key_bias[head], memory[head, start:end])
        distances = layer.distances[head, level + start - here - frames + 1 : level + end - here]
        by_distance = attention_scores(queries, head, layer.distance_bias[head], distances)
        for row in range(frames):
            for key in range(end - start):
                scores[row, key] = by_key[key, row] + by_distance[np.uint64(key + frames - 1 - row), row]
        softmax_values(scores, memory[heads + head, start:end], mixed, head)
    add(x, linear(mixed, layer.out))
    doubled = project(x, layer.gates)
    assert doubled.shape[1] == 2 * size
    for row in range(frames):
        gates = doubled[row, size:]
        for at in range(size):
            mixed[row, at] = gated(doubled[row, at], gates[at])
    to_bfloat16(mixed, 0, taps, here)


@kernel
def convolve(x: Floats, layer: Convolution, taps: BFloat16s, here: int, end: int) -> None:
    (frames, size), reach = x.shape, len(layer.filters) // 2
    assert size == layer.filters.shape[1] == layer.bias.size and reach <= here
    inputs, mixed = from_bfloat16(taps[0, here - reach : min(end, here + frames + reach)]), np.empty_like(x)
    for row in range(frames):
        for at in range(size):
            mixed[row, at] = layer.bias[at]
        for tap in range(min(len(layer.filters), len(inputs) - row)):
            source = inputs[row + tap]
            for at in range(size):
                mixed[row, at] += layer.filters[tap, at] * source[at]
    add(x, linear(silu(mixed), layer.out))
    feed_forward(x, layer.feed_forward)
    copy(norm(x, layer.norm), x)
