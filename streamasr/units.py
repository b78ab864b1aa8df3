"""Array types and the sample rate that every package shares."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float32]
type Ints = NDArray[np.int32]

RATE = 16_000
"""Samples a second of all audio past the resampler. Time is kept in these samples."""


def samples(milliseconds: float) -> int:
    return round(milliseconds * RATE / 1000)
