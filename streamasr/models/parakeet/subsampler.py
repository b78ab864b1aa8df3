"""Turns every eight mel frames into one frame, by three strided convolutions."""

from typing import NamedTuple

import numpy as np

from streamasr.nn.checkpoint import Checkpoint
from streamasr.nn.kernel import kernel
from streamasr.nn.products import Linear, linear, pack
from streamasr.units import Floats

STRIDE = 8
"""Mel frames in a frame."""


class Filters(NamedTuple):
    """taps: (3, 3, channels)."""

    taps: Floats
    bias: Floats


class Subsampler(NamedTuple):
    filters: tuple[Filters, ...]
    pointwise: tuple[Linear, ...]
    out: Linear


def read_subsampler(checkpoint: Checkpoint, gain: float) -> Subsampler:
    name = "encoder.subsampling"
    convolutions = [checkpoint.affine(f"{name}.layers.{index}") for index in (0, 2, 5)]
    filters = tuple(Filters(weight[:, 0].transpose(1, 2, 0).copy(), bias) for weight, bias in convolutions)
    weight, bias = checkpoint.affine(f"{name}.linear")
    by_band = weight.reshape(bias.size, filters[0].bias.size, -1).transpose(0, 2, 1).reshape(weight.shape)
    pointwise = tuple(checkpoint.linear(f"{name}.layers.{index}") for index in (3, 6))
    return Subsampler(filters, pointwise, pack(by_band * gain, bias * gain))


@kernel
def convolve(x: Floats, filters: Filters) -> Floats:
    """x: (time, bands, channels), or with one channel for all filters. Time and bands are halved."""
    time, bands, channels = (len(x) + 1) // 2, (x.shape[1] + 1) // 2, filters.bias.size
    assert filters.taps.shape == (3, 3, channels) and x.shape[2] in (1, channels)
    out = np.empty((time, bands, channels), np.float32)
    for frame in range(time):
        for band in range(bands):
            target = out[frame, band]
            for at in range(channels):
                target[at] = filters.bias[at]
            for row in range(max(0, 2 * frame - 1), min(len(x), 2 * frame + 2)):
                for column in range(max(0, 2 * band - 1), min(x.shape[1], 2 * band + 2)):
                    source, taps = x[row, column], filters.taps[row - 2 * frame + 1, column - 2 * band + 1]
                    if source.size == 1:
                        for at in range(channels):
                            target[at] += taps[at] * source[0]
                    else:
                        for at in range(channels):
                            target[at] += taps[at] * source[at]
    return out


def subsample(features: Floats, start: int, end: int, layers: Subsampler) -> Floats:
    """Return frames `start` to `end`. Each needs the mel frames of the one before it too."""
    before = min(start, 1)
    x = convolve(features[(start - before) * STRIDE : end * STRIDE, :, None].copy(), layers.filters[0])
    for filters, pointwise in zip(layers.filters[1:], layers.pointwise, strict=True):
        x = convolve(np.maximum(x, 0, out=x), filters)
        x = linear(x.reshape(-1, x.shape[2]), pointwise).reshape(x.shape)
    return linear(np.maximum(x[before:], 0).reshape(end - start, -1), layers.out)
