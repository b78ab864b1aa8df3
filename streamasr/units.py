"""Array types and the sample rate that every package shares."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.int32]

RATE = 16_000
"""Samples a second of all audio past the resampler. Time is kept in these samples."""


def samples(milliseconds: float) -> int:
    return round(milliseconds * RATE / 1000)
