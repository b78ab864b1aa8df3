"""Mean and variance normalisation that remembers earlier utterances."""

import numpy as np

from streamasr.units import Floats

ENOUGH_FRAMES = 400


class RunningNormaliser:
    """One word is too short to give its own statistics, so the past tops it up to ENOUGH_FRAMES.
    A sentence needs nothing from the past, which may be another speaker's."""

    def __init__(self, bands: int) -> None:
        self._moments = np.zeros((3, bands))

    def _with(self, utterance: Floats) -> np.ndarray:
        wide = utterance.astype(np.float64)
        share = np.clip((ENOUGH_FRAMES - len(wide)) / max(1, self._moments[0, 0]), 0, 1)
        return share * self._moments + np.array([np.ones_like(wide), wide, wide * wide]).sum(axis=1)

    def apply(self, frames: Floats, utterance: Floats) -> Floats:
        """Normalise `frames` by `utterance`, which is everything heard since it began."""
        count, total, squares = self._with(utterance)
        mean = total / count
        return ((frames - mean) / (np.sqrt(np.maximum(squares / count - mean * mean, 0)) + 1e-5)).astype(np.float32)

    def remember(self, utterance: Floats) -> None:
        self._moments = self._with(utterance)
