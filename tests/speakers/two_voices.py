"""A conversation made of the tests' own speech."""

import numpy as np
import soxr

from streamasr.units import RATE
from tests.support import SAYS_FIRST, SAYS_SECOND, quiet, speech


def deep(audio):
    """Played slower, a woman's voice is a man's."""
    return soxr.resample(audio, 0.75 * RATE, RATE)


TALK = np.concatenate(
    [
        *(speech("invoice"), deep(speech("thinking", "paris", "name", pause=0.6))),
        *(SAYS_FIRST, quiet(0.2), deep(SAYS_SECOND), quiet(1)),
    ]
)
"""The last two turns are too close for an endpoint."""
