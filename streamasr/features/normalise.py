"""Mean and variance normalisation that remembers earlier utterances."""

import numpy as np

from streamasr.units import Floats

MEMORY_FRAMES = 300
"""The weight of everything heard before, against the frames of the current utterance."""


class RunningNormaliser:
    """One word is too short to give its own statistics; a sentence outweighs those of the speaker before."""

    def __init__(self, bands: int) -> None:
        self._moments = np.zeros((3, bands))

    def _with(self, frames: Floats) -> np.ndarray:
        wide = frames.astype(np.float64)
        return self._moments + np.array([np.ones_like(wide), wide, wide * wide]).sum(axis=1)

    def apply(self, frames: Floats, utterance: Floats) -> Floats:
        """Normalise `frames` by the past and by `utterance`, which is everything heard since."""
        count, total, squares = self._with(utterance)
        mean = total / count
        deviation = np.sqrt(np.maximum(squares / count - mean * mean, 0))
        return ((frames - mean) / (deviation + 1e-5)).astype(np.float32)

    def remember(self, utterance: Floats) -> None:
        moments = self._with(utterance)
        self._moments = moments * MEMORY_FRAMES / max(moments[0, 0], MEMORY_FRAMES)
