"""Judges whether the words that a model found were said, by templates of them.

A model's own scores only rank the words that it knows. A distance to examples also shows what is none of them.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil, inf
from typing import NamedTuple

import numpy as np

from streamasr.features.background import Speech, background, speech_in
from streamasr.features.cepstra import Recipe
from streamasr.models.trained.file import Arrays, Verification
from streamasr.models.trained.spectra import check_energies, check_templates, under_one_mask
from streamasr.models.trained.warp import Templates, warp
from streamasr.search.lattice import Span
from streamasr.units import Floats

ARRAYS = "verifier_spectra", "verifier_bounds", "verifier_owners"
NEAREST_SHARE = 0.05


def word_by_word(bands: Floats, spans: Sequence[Span]) -> list[Speech]:
    """Return each word's speech, parted from the next in the middle of any pause."""
    cuts = [min(len(bands) - 1, (a.last_frame + b.first_frame + 1) // 2) for a, b in pairwise(spans)]
    noise = background(bands)
    return [speech_in(bands[start : max(start + 1, end)], noise) for start, end in pairwise([0, *cuts, len(bands)])]


class Distances(NamedTuple):
    """To a phrase's nearest few templates, and the mean of that for all other phrases."""

    own: float
    others: float

    def mismatch(self, power: float) -> float:
        """A word that was not taught is far from its nearest phrase, and not much further from the others."""
        return self.own / self.others**power


class References:
    """The templates of some phrases and words."""

    def __init__(self, recipe: Recipe, names: Sequence[str], arrays: Arrays) -> None:
        self._recipe, (spectra, bounds, owners) = recipe, (arrays[name] for name in ARRAYS)
        if recipe.transform == "lpc":
            raise ValueError("its verifier has no mel bands")
        check_templates(spectra, bounds, owners, (len(names), recipe.bands))
        check_energies(spectra)
        self._spectra = Templates(spectra.T.copy(), bounds.astype(np.int32))
        self._owned = {name: np.flatnonzero(owners == owner) for owner, name in enumerate(names)}

    def distances(self, speech: Speech) -> dict[str, Distances]:
        taught, heard = under_one_mask(self._recipe, self._spectra, speech)
        each = warp(taught, heard, np.zeros_like(heard)) + 1e-6
        found = np.array([np.sort(each[own])[: ceil(NEAREST_SHARE * own.size)].mean() for own in self._owned.values()])
        others = (found.sum() - found) / (found.size - 1) if found.size > 1 else found
        return dict(zip(self._owned, map(Distances, found.tolist(), others.tolist(), strict=True), strict=True))


class Verifier:
    def __init__(self, verification: Verification, arrays: Arrays) -> None:
        self.recipe, self._limits, self._names = verification.recipe, verification.limits, set(verification.names)
        self._references = References(self.recipe, verification.names, arrays)

    def mismatch(self, bands: Floats, spans: Sequence[Span]) -> float:
        """Return how badly the words fit, as a share of the limit. A phrase that was taught is judged as a whole."""
        names = [span.word for span in spans]
        if (phrase := " ".join(names)) in self._names:
            names, spans = [phrase], spans[:1]
        if not names or not self._names.issuperset(names):
            return inf
        parts = word_by_word(bands, spans)
        shares = list(map(self._share, names, parts, strict=True))
        return float(np.average(shares, weights=[len(speech.bands) for speech in parts]))

    def _share(self, name: str, speech: Speech) -> float:
        found = self._references.distances(speech)[name]
        shares = [found.mismatch(limit.power) / limit.mismatch for limit in self._limits]
        return float(np.interp(speech.din, [limit.din for limit in self._limits], shares))
