"""The layers that transformers have in common. Values are contiguous (rows, size)."""

from typing import NamedTuple

import numpy as np

from streamasr.nn.kernel import kernel
from streamasr.nn.products import Linear, linear
from streamasr.nn.reductions import largest, total
from streamasr.units import Floats

NORM_EPSILON = 1e-5
ONE = np.float32(1)


class Norm(NamedTuple):
    gain: Floats
    bias: Floats


class Projection(NamedTuple):
    """A layer norm, and then a linear layer."""

    norm: Norm
    linear: Linear


class FeedForward(NamedTuple):
    expand: Projection
    contract: Linear


@kernel
def norm(x: Floats, layer: Norm) -> Floats:
    out, size = np.empty_like(x), x.shape[1]
    assert size == layer.gain.size == layer.bias.size
    for row in range(len(x)):
        mean = total(x[row]) / np.float32(size)
        for at in range(size):
            out[row, at] = (x[row, at] - mean) * (x[row, at] - mean)
        scale = np.float32(1 / np.sqrt(total(out[row]) / size + NORM_EPSILON))
        for at in range(size):
            out[row, at] = (x[row, at] - mean) * scale * layer.gain[at] + layer.bias[at]
    return out


@kernel
def project(x: Floats, layer: Projection) -> Floats:
    return linear(norm(x, layer.norm), layer.linear)


@kernel
def add(x: Floats, change: Floats) -> None:
    assert x.shape == change.shape
    for row in range(len(x)):
        for at in range(x.shape[1]):
            x[row, at] += change[row, at]


@kernel
def copy(source: Floats, target: Floats) -> None:
    """Fill `target` from the first columns of `source`. Assigning to a slice is far slower."""
    assert len(source) == len(target) and source.shape[1] >= target.shape[1]
    for row in range(len(target)):
        for at in range(target.shape[1]):
            target[row, at] = source[row, at]


@kernel
def exp(x: np.float32) -> np.float32:
    """Within 0.001%. A loop that called the C library's would not be vectorised."""
    power = min(max(x * np.float32(1.442695), np.float32(-60)), np.float32(60))
    whole = np.rint(power)
    rest = (power - whole) * np.float32(0.6931472)
    series = np.float32(1 / 6) + rest * (np.float32(1 / 24) + rest * np.float32(1 / 120))
    series = ONE + rest * (ONE + rest * (np.float32(0.5) + rest * series))
    return series * np.int32((np.int32(whole) + 127) << 23).view(np.float32)


@kernel
def exponentiate(scores: Floats) -> np.float32:
    """Turn each score into the exponential of how far it is above the best, and return that best."""
    best = largest(scores)
    for at in range(scores.size):
        scores[at] = exp(scores[at] - best)
    return best


@kernel
def gated(x: np.float32, gate: np.float32) -> np.float32:
    return x / (ONE + exp(-gate))


@kernel
def silu(x: Floats) -> Floats:
    for row in range(len(x)):
        for at in range(x.shape[1]):
            x[row, at] = gated(x[row, at], x[row, at])
    return x
