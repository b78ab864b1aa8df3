"""Turns every eight mel frames into one frame, by three strided convolutions."""

from typing import NamedTuple

import numpy as np

from streamasr.nn.checkpoint import Checkpoint
from streamasr.nn.kernel import kernel
from streamasr.nn.products import Linear, linear, pack
from streamasr.units import Floats

STRIDE = 8
"""Mel frames in a frame."""
ZERO = np.float32(0)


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
    """x: (time, bands, channels), which is rectified first, or features in one channel for all filters.
    Time and bands are halved."""
    (rows, columns, sources), channels = x.shape, filters.bias.size
    assert filters.taps.shape == (3, 3, channels) and sources in (1, channels)
    out = np.empty(((rows + 1) // 2, (columns + 1) // 2, channels), np.float32)
    for frame in range(len(out)):
        for band in range(out.shape[1]):
            for at in range(channels):
                value = filters.bias[at]
                for tap in range(9):
                    row, column = 2 * frame - 1 + tap // 3, 2 * band - 1 + tap % 3
                    near_row, near_column = min(max(row, 0), rows - 1), min(max(column, 0), columns - 1)
                    inside = np.float32((row == near_row) & (column == near_column))
                    source = x[near_row, near_column, 0] if sources == 1 else max(x[near_row, near_column, at], ZERO)
                    value += filters.taps[tap // 3, tap % 3, at] * (source * inside)
                out[frame, band, at] = value
    return out


def subsample(features: Floats, start: int, end: int, layers: Subsampler) -> Floats:
    """Return frames `start` to `end`. Each needs the mel frames of the one before it too."""
    before = min(start, 1)
    x = convolve(features[(start - before) * STRIDE : end * STRIDE, :, None].copy(), layers.filters[0])
    for filters, pointwise in zip(layers.filters[1:], layers.pointwise, strict=True):
        x = convolve(x, filters)
        x = linear(x.reshape(-1, x.shape[2]), pointwise).reshape(x.shape)
    return linear(np.maximum(x[before:], 0).reshape(end - start, -1), layers.out)
