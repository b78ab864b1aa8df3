"""An utterance's steady background, and the speech that stands out of it. Bands are (frames, bands) energies."""

from itertools import product
from typing import NamedTuple

import numpy as np

from streamasr.features.levels import ALWAYS, MARGIN_FRAMES, RANGE, extent
from streamasr.units import Floats

QUIET, FADING_FRAMES, PAUSE_FRAMES = 0.25, 45, 25
"""A word's own edges may be quiet for so many frames. Live speech comes with a pause on either side as well."""
SUBTRACTED, MASKING = 2.0, 3.0
"""Noise fluctuates, so more than its usual level is taken away, and still more is needed to hide what is left."""
CLEARANCE, FITFUL_SHARE = 12, 0.5
"""Frames so far from the loud ones are pause. Their mean is about twice a steady noise's usual energy."""
ABOVE_MASK, GAP_COST = 2.0, 0.3
"""How many times louder than the mask speech is, and how much a frame of gap counts against one of speech."""


class Speech(NamedTuple):
    """bands: those of the frames in `extent`, with the noise subtracted. mask: what hides the rest of that noise.
    din: the log energy of the mask and of any sound outside the extent. Energies are relative to the peak."""

    bands: Floats
    extent: slice
    mask: Floats
    din: float


def merits(loud: np.ndarray) -> np.ndarray:
    """Return running totals, from zero, of the loud frames less the cost of the others."""
    return np.cumsum(np.append(0, np.where(loud, 1, -GAP_COST)))


def main_extent(loud: np.ndarray) -> slice:
    """Return the stretch that has most loud frames for its gaps, which leaves out a click far from the words."""
    totals, frames = merits(loud), np.arange(loud.size)
    stop = (totals - np.minimum.accumulate(totals)).argmax()
    return extent((totals[: stop + 1].argmin() <= frames) & (frames < stop))


def possible_main_extents(surely: np.ndarray, possibly: np.ndarray) -> set[tuple[int, int]]:
    """Return every start and stop that `main_extent` may give, if some frames are only possibly loud. The stretch
    cannot be one that surely gains by growing, nor one that at its best is worse than another at its worst."""
    least, most, rounding = merits(surely), merits(possibly), 1e-6
    behind, ahead = least - np.minimum.accumulate(least), np.maximum.accumulate(least[::-1])[::-1] - least
    firsts, lasts = (np.flatnonzero(possibly & (gain < rounding)).tolist() for gain in (behind[:-1], ahead[1:]))
    return {
        (max(0, first - MARGIN_FRAMES), min(surely.size, last + 1 + MARGIN_FRAMES))
        for first, last in product(firsts, lasts)
        if most[last + 1] - most[first] > behind.max() - rounding and first <= last
    }


def steady_noise(bands: Floats) -> Floats:
    """Return each band's usual energy in the pauses. A recording that is trimmed to its speech shows none."""
    power = bands.mean(axis=1)
    quiet = bands[power < QUIET * power.max()]
    rank = min(PAUSE_FRAMES, len(quiet) - FADING_FRAMES)
    return np.sort(quiet, axis=0)[rank] if rank >= 0 else np.zeros_like(bands[0])


def fitful_noise(bands: Floats) -> Floats:
    """Return each band's mean energy well before the loud frames, or after them if that is less: knocks and chirps
    come on both sides, and a weak syllable on one."""
    power = bands.mean(axis=1)
    loud = main_extent(power >= ALWAYS * power.max())
    sides = bands[: max(0, loud.start - CLEARANCE)], bands[loud.stop + CLEARANCE :]
    return np.minimum(*(side.sum(axis=0) / max(len(side), PAUSE_FRAMES) for side in sides))


def background(bands: Floats) -> Floats:
    return np.maximum(steady_noise(bands), np.float32(FITFUL_SHARE) * fitful_noise(bands))


def speech_in(bands: Floats, noise: Floats | None = None) -> Speech:
    """noise: the background, if it is known from more than these frames."""
    noise = background(bands) if noise is None else noise
    clear = np.maximum(bands - np.float32(SUBTRACTED) * noise, 0)
    peak = clear.mean(axis=1).max(initial=1e-10)
    power, mask = clear.mean(axis=1) / peak, np.float32(MASKING) * noise / peak
    found = main_extent(power >= np.clip(ABOVE_MASK * mask.mean(), RANGE, ALWAYS))
    stray = np.delete(power, found).sum() / power.size
    margins = MARGIN_FRAMES * (found.start == 0), MARGIN_FRAMES * (found.stop == len(bands))  # Cut short, it has none.
    din = float(np.log(mask.mean() + stray + 1e-9))
    return Speech(np.pad(clear[found] / peak, (margins, (0, 0))), found, mask, din)
