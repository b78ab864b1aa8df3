"""Template matching: crisp, fuzzy, and with intervals."""

from functools import cache, partial
from math import inf

import numpy as np

from streamasr.features.background import main_extent, possible_main_extents, speech_in
from streamasr.features.cepstra import FULL_SCALE, cepstra, energies
from streamasr.features.dynamics import halved, slope
from streamasr.features.frames import Framer
from streamasr.features.intervals import Interval, band_energies, interval_cepstra, linear
from streamasr.features.levels import Leveller, extent, loudness_threshold, possible_extents, speech_extent
from streamasr.language.vocabulary import LanguageSettings
from streamasr.models.framewise import PRUNING, REJECTION, FramewiseModel, Stages, Unnormalised
from streamasr.models.model import Head
from streamasr.models.trained.file import Header, Trained
from streamasr.models.trained.phrases import PHRASE_TIMING, Match, PhraseDecoder, Taught
from streamasr.models.trained.spectra import check_energies, check_templates, under_one_mask
from streamasr.models.trained.warp import Templates, warp
from streamasr.units import Floats

SLOPE_WEIGHT, SHARPNESS = 2.5, 30.0
MOST_EXTENTS = 16


def framer(header: Header) -> Framer:
    """Frames are raw samples, with one more for the pre-emphasis, since a bound on the noise is in those."""
    return Framer(header.recipe.window + 1, 0.0)


def bands_of(header: Header, frames: Floats) -> Floats:
    return energies(header.recipe, frames[:, 1:] - np.float32(header.recipe.preemphasis) * frames[:, :-1])


def adapts(header: Header) -> bool:
    """Whether the templates are band energies, to which each utterance's own background is added."""
    mel_cepstra = header.recipe.transform != "lpc" and header.variant != "time-domain"
    return header.version > 1 and mel_cepstra and header.kind != "interval"


def stretch(header: Header, features: np.ndarray, speech: slice) -> np.ndarray:
    """Return what is matched of these frames. Bounds take several matches, so intervals have fewer frames."""
    return halved(features[speech]) if header.kind == "interval" and header.version > 1 else features[speech]


def pattern(header: Header, frames: Floats) -> tuple[Floats, slice]:
    """Return the features of the speech in `frames`, and where it is."""
    if header.variant == "time-domain":  # The envelopes of the signal and of its differences.
        bands = np.column_stack([np.diff(frames, order).var(axis=1) for order in range(3)])
        found = np.log(bands / (bands.mean(axis=1).max() + np.float32(1e-20)) + np.float32(1e-4))
    elif header.kind == "interval" and header.version == 1:  # Its floor is absolute, and it has no energy or slopes.
        bands = bands_of(header, frames)
        return cepstra(header.recipe, bands)[speech_extent(bands), 1:].copy(), speech_extent(bands)
    else:
        bands = bands_of(header, frames)
        found = Leveller(header.recipe).apply(bands, bands)
    power = bands.mean(axis=1)
    speech = (extent if header.version == 1 else main_extent)(power >= loudness_threshold(power))
    return stretch(header, np.hstack([found, np.float32(SLOPE_WEIGHT) * slope(found)]), speech), speech


def interval_pattern(header: Header, lower: np.ndarray, upper: np.ndarray) -> Interval:
    """Return bounds on every frame's features, from bounds on its band energies."""
    if header.version == 1:
        return Interval(*(part[:, 1:] for part in interval_cepstra(header.recipe, lower, upper)))
    least, most = (bands.mean(axis=1).max(initial=1e-10) for bands in (lower, upper))
    found = interval_cepstra(header.recipe, lower / most, upper / least)
    slopes = linear(
        Interval(found.middle.T, found.radius.T), SLOPE_WEIGHT * slope(np.eye(len(lower), dtype=np.float32)).T
    )
    return Interval(*(np.hstack([plain, sloped.T]) for plain, sloped in zip(found, slopes, strict=True)))


class TemplateModel(FramewiseModel):
    timing = PHRASE_TIMING

    def __init__(self, model: Trained) -> None:
        header, arrays = model
        features, bounds, self._owners = arrays["features"].astype(np.float32), arrays["bounds"], arrays["owners"]
        width = pattern(header, np.zeros((1, header.recipe.window + 1), np.float32))[0].shape[1]
        check_templates(
            features, bounds, self._owners, (len(header.phrases), header.recipe.bands if adapts(header) else width)
        )
        if adapts(header):
            check_energies(features)
        self._header, (tolerance, limit) = header, arrays["membership"].tolist()
        self._templates = Templates(
            features.T.copy(), bounds.astype(np.int32), tolerance, limit, header.variant == "slope-limited"
        )
        rejection = REJECTION._replace(max_mismatch=header.tolerance or inf)
        self.head = Head(self.vocabulary, PRUNING, rejection, partial(PhraseDecoder, self._match))

    def stages(self) -> Stages:
        return Stages(framer(self._header), Unnormalised(), lambda frames: frames, 0)

    def vocabulary(self, settings: LanguageSettings) -> Taught:
        return Taught(self._header.phrases, settings)

    def distances(self, templates: Templates, features: np.ndarray, slack: np.ndarray) -> np.ndarray:
        """Return each phrase's distance, which is that of its nearest template."""
        nearest = np.full(len(self._header.phrases), inf)
        each = warp(templates, *(np.ascontiguousarray(part, np.float32) for part in (features, slack)))
        np.minimum.at(nearest, self._owners.astype(int), each)
        return nearest

    def _compared(self, frames: Floats) -> tuple[Templates, Floats, slice]:
        """Return the templates, the features of the speech in `frames`, and where it is."""
        if not adapts(self._header):
            return self._templates, *pattern(self._header, frames)
        speech = speech_in(bands_of(self._header, frames))
        return *under_one_mask(self._header.recipe, self._templates, speech), speech.extent

    def _match(self, frames: Floats) -> Match:
        """A word that was not taught is far from its nearest phrase, and not much further from the others."""
        templates, features, speech = self._compared(frames)
        found = self.distances(templates, features, np.zeros_like(features)) + 1e-6
        if (best := found.min()) == inf:
            return Match(-found, speech, inf)
        others = np.sort(found[found < inf])[1:]
        is_certain = cache(partial(self._is_certain, frames, int(found.argmin())))
        return Match(
            -SHARPNESS * found / best,
            speech,
            float(best / np.sqrt(others.mean() if others.size else best)),
            is_certain if self._header.kind == "interval" else None,
        )

    def _is_certain(self, frames: Floats, phrase: int) -> bool:
        """Whether `phrase` wins for all samples within the bound, wherever they would make the speech start and end."""
        recipe = self._header.recipe
        lower, upper = band_energies(recipe, frames, self._header.bound / FULL_SCALE)
        least, most = lower.mean(axis=1), upper.mean(axis=1)
        surely, possibly = least >= loudness_threshold(most), most >= loudness_threshold(least)
        extents = (possible_extents if self._header.version == 1 else possible_main_extents)(surely, possibly)
        if not surely.any() or len(extents) > MOST_EXTENTS:
            return False
        features = interval_pattern(self._header, lower, upper)
        for start, stop in extents:
            middle, radius = (stretch(self._header, part, slice(start, stop)) for part in features)
            greatest, smallest = (self.distances(self._templates, middle, slack) for slack in (radius, -radius))
            if greatest[phrase] >= np.delete(smallest, phrase).min(initial=inf):
                return False
        return True
