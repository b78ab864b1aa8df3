"""Mean and variance normalisation that remembers earlier utterances."""

import numpy as np

from streamasr.features.logmel import FLOOR
from streamasr.units import Floats

ENOUGH_FRAMES = 400
MUTED, BACKGROUND_SHARE = np.log(2 * FLOOR), 0.1
FAINTEST, REACHED = np.log(FLOOR) + 0.3, 0.2
"""Speech reaches a band if it is above the floor there in this share of its frames."""


class RunningNormaliser:
    """One word is too short to give its own statistics, so the past tops it up to ENOUGH_FRAMES.
    A sentence needs nothing from the past, which may be another speaker's."""

    def __init__(self, bands: int, scale: bool = True) -> None:
        self._moments, self._scale = np.zeros((3, bands)), scale

    @property
    def frames(self) -> float:
        """How many it remembers."""
        return self._moments[0].max(initial=0)

    def _with(self, utterance: Floats) -> np.ndarray:
        wide = utterance.astype(np.float64)
        share = np.clip((ENOUGH_FRAMES - len(wide)) / max(1, self.frames), 0, 1)
        return share * self._moments + [np.full(wide.shape[1], len(wide)), wide.sum(axis=0), (wide * wide).sum(axis=0)]

    def apply(self, frames: Floats, utterance: Floats) -> Floats:
        """Normalise `frames` by `utterance`, which is everything heard since it began."""
        count, total, squares = self._with(utterance)
        mean, square = total / np.maximum(count, 1), squares / np.maximum(count, 1)
        deviation = np.sqrt(np.maximum(square - mean * mean, 0)) + 1e-5 if self._scale else 1
        return ((frames - mean) / deviation).astype(np.float32)

    def update(self, utterance: Floats) -> None:
        self._moments = self._with(utterance)


def audible(cepstra: Floats) -> np.ndarray:
    """Return which frames are not digital silence, whose energy is below zero."""
    return cepstra[:, 0] >= 0


class CepstralNormaliser(RunningNormaliser):
    """Leaves digital silence out of the statistics: it says nothing of the microphone."""

    def _with(self, utterance: Floats) -> np.ndarray:
        return super()._with(utterance[audible(utterance)])


def with_background(utterance: Floats) -> Floats:
    """Return log-mel frames with their own background in place of digital silence."""
    muted = utterance.max(axis=1) <= MUTED
    if muted.all() or not muted.any():
        return utterance
    bands = np.sort(utterance[~muted].T.copy())  # Several times quicker than a percentile.
    return np.where(muted[:, None], bands[:, int(BACKGROUND_SHARE * bands.shape[1])], utterance)


def bandwidth(utterance: Floats) -> int:
    """Return how many log-mel bands the speech reaches. It is in the frames that are loud in the lower half."""
    loudness = utterance[:, : utterance.shape[1] // 2].sum(axis=1)
    speech = utterance[loudness * len(loudness) >= loudness.sum()]
    return len(np.trim_zeros((speech > FAINTEST).sum(axis=0) > REACHED * len(speech), "b"))


class MelNormaliser(RunningNormaliser):
    """Takes digital silence for an ordinary pause. As it is, a second of it between sentences would shift the
    statistics so far that a model falls silent. Left out of them, it would give the model frames whose mean is not
    zero, and in those all voices are alike.

    Bands above the speech's are masked. Were there any hiss in them between sentences, a model would fall silent too.
    """

    def apply(self, frames: Floats, utterance: Floats) -> Floats:
        """`frames` are the last of the utterance."""
        utterance = with_background(utterance)
        features = super().apply(utterance[len(utterance) - len(frames) :], utterance)
        features[:, bandwidth(utterance) :] = 0
        return features

    def update(self, utterance: Floats) -> None:
        super().update(with_background(utterance))
