"""Hears whether the speech before a pause is a finished sentence, in its words and in its tune.

The model's own closing mark tells little, since it closes whatever breaks off. But its frames know more. This is a
logistic regression on the last few of them, which tools/train_endings.py fits.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from streamasr.units import Floats

WEIGHTS = Path(__file__).with_suffix(".safetensors")
FRAMES = 6


def summary(frames: Floats) -> Floats:
    return frames[-FRAMES:].mean(axis=0)


class Endings(NamedTuple):
    """weights: (size,). bias: (1,)."""

    weights: Floats
    bias: Floats

    @classmethod
    def load(cls) -> Endings:
        return cls(**load_file(WEIGHTS))

    def finished(self, frames: Floats) -> float:
        """Return the probability. frames: (frames, size), of a final pass that ends just inside the pause."""
        return float(np.exp(-np.logaddexp(0, -(summary(frames) * self.weights).sum() - self.bias[0])))
