"""Takes digital silence for an ordinary pause."""

import numpy as np

from streamasr.features.logmel import FLOOR
from streamasr.features.normalise import RunningNormaliser
from streamasr.units import Floats

MUTED, BACKGROUND_SHARE = np.log(2 * FLOOR), 0.1


def with_background(utterance: Floats) -> Floats:
    """Return log-mel frames with their own background in place of digital silence."""
    muted = utterance.max(axis=1) <= MUTED
    if muted.all() or not muted.any():
        return utterance
    bands = np.sort(utterance[~muted].T.copy())  # Several times quicker than a percentile.
    return np.where(muted[:, None], bands[:, int(BACKGROUND_SHARE * bands.shape[1])], utterance)


class MelNormaliser(RunningNormaliser):
    """As it is, a second of digital silence between sentences would shift the statistics so far that a model falls
    silent. Left out of them, it would give frames whose mean is not zero, and in those all voices are alike."""

    def apply(self, frames: Floats, utterance: Floats) -> Floats:
        """`frames` are the last of the utterance."""
        utterance = with_background(utterance)
        return super().apply(utterance[len(utterance) - len(frames) :], utterance)

    def update(self, utterance: Floats) -> None:
        super().update(with_background(utterance))
