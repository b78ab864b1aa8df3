"""Features relative to an utterance's own loudest moment, and so the same at any gain."""

from itertools import product
from typing import NamedTuple

import numpy as np

from streamasr.features.cepstra import Recipe, cepstra
from streamasr.units import Floats

RANGE, ABOVE_NOISE, ALWAYS = 10**-3.2, 3.0, 0.1
MARGIN_FRAMES = 2


def loudness_threshold(power: np.ndarray) -> float:
    """Speech is within RANGE of the peak and clear of the background. The threshold never falls as `power` rises."""
    return float(min(ALWAYS * power.max(), max(RANGE * power.max(), ABOVE_NOISE * np.sort(power)[power.size // 10])))


def extent(loud: np.ndarray) -> slice:
    frames = np.flatnonzero(loud) if loud.any() else np.arange(loud.size)
    return slice(max(0, int(frames[0]) - MARGIN_FRAMES), min(loud.size, int(frames[-1]) + 1 + MARGIN_FRAMES))


def possible_extents(surely: np.ndarray, possibly: np.ndarray) -> set[tuple[int, int]]:
    """Return each start and stop that `extent` may give, if some frames are only possibly loud."""
    inner, outer = extent(surely), extent(possibly)
    return set(product(range(outer.start, inner.start + 1), range(inner.stop, outer.stop + 1)))


def speech_extent(bands: Floats) -> slice:
    """Return the frames from the first loud one to the last. bands: (frames, bands) energies."""
    power = bands.mean(axis=1)
    return extent(power >= loudness_threshold(power))


class Leveller(NamedTuple):
    """A Normaliser from band energies to cepstra. The recipe's floor is relative to the peak, so all quiet
    backgrounds look alike. If `centred`, the mean of the loud frames is taken away too."""

    recipe: Recipe
    centred: bool = False
    frames: float = 0

    def apply(self, frames: Floats, utterance: Floats) -> Floats:
        power = utterance.mean(axis=1)
        peak = power.max(initial=1e-10)
        found = cepstra(self.recipe, frames / peak)
        if self.centred and (loud := power >= RANGE * peak).any():
            found -= cepstra(self.recipe, utterance[loud] / peak).mean(axis=0)
        return found

    def update(self, utterance: Floats) -> None:
        """Each utterance stands alone, as each example did in training."""
