"""The continuous-state HMM as an acoustic model, on the bottleneck features of a five-layer network."""

from dataclasses import replace
from functools import partial
from math import inf

import numpy as np

from streamasr.features.cepstra import Energies
from streamasr.features.dynamics import stacked
from streamasr.features.levels import Leveller
from streamasr.language.vocabulary import LanguageSettings
from streamasr.models.framewise import REJECTION, FramewiseModel, Stages
from streamasr.models.model import Head
from streamasr.models.trained.emissions import layers, standardised
from streamasr.models.trained.file import Arrays, Trained
from streamasr.models.trained.phrases import Taught
from streamasr.models.trained.repeats import resuming
from streamasr.models.trained.tracks import Segments
from streamasr.models.trained.trajectory_decoder import TrajectoryDecoder
from streamasr.search.graph import NONE
from streamasr.search.lattice import Lattice
from streamasr.search.pruning import Pruning
from streamasr.units import Floats

REACH = 5
WEIGHTS = {"scale": 0.45, "pull": 0.0}
"""Those of a file that has none of its own."""
NEVER = -1e6
"""Stands for minus infinity in a file."""
PRUNING = Pruning(beam=24.0, max_active=300)


def network_input(arrays: Arrays, cepstra: Floats) -> Floats:
    return stacked(standardised(arrays, cepstra), REACH)


def bottleneck(arrays: Arrays, cepstra: Floats) -> Floats:
    return layers(arrays, network_input(arrays, cepstra), sum(name.startswith("weights_") for name in arrays))


def segments_of(arrays: Arrays) -> Segments:
    priors, noise, stay, leave, onward, coupling = (
        np.where(arrays[name] > NEVER, arrays[name], -inf).astype(np.float64) for name in Segments._fields[:6]
    )
    count, labels = len(priors), arrays["labels"].astype(np.int32)
    scale, pull = (float(np.asarray(arrays.get(name, usual)).item()) for name, usual in WEIGHTS.items())
    if not (
        priors.shape == (*noise.shape, 5) == (count, noise.shape[1], 5)
        and stay.shape == leave.shape == (count, max(1, stay.shape[-1]))
        and onward.shape == coupling.shape == (count + 1, count)
        and labels.shape == arrays["endings"].shape == (count,)
        and min(noise.min(), priors[..., 2].min(), (priors[..., 2] * priors[..., 4] - priors[..., 3] ** 2).min()) > 0
        and 0 <= coupling.min() <= coupling.max() <= 1
        and scale > 0
        and pull >= 0
    ):
        raise ValueError("its segments do not fit together")
    return Segments(priors, noise, stay, leave, onward, coupling, labels, scale, pull)


class MismatchDecoder(TrajectoryDecoder):
    """Its mismatch grows as the best path's score for each frame falls."""

    def ended(self) -> Lattice | None:
        lattice = super().ended()
        return lattice and replace(lattice, mismatch=float(np.exp(-lattice.score / self._paths.frames)))


class TrajectoryModel(FramewiseModel):
    def __init__(self, model: Trained) -> None:
        header, arrays = model
        self._header, self._arrays = model
        segments = segments_of(arrays)
        if self.features(np.zeros((1, header.recipe.count), np.float32)).shape != (1, segments.noise.shape[1]):
            raise ValueError("its network does not fit its segments")
        if not NONE <= segments.labels.min() <= segments.labels.max() < len(header.names):
            raise ValueError("its segments have names that it lacks")
        decoder = partial(MismatchDecoder, segments, np.where(arrays["endings"] > NEVER, arrays["endings"], -inf))
        self.head = Head(self.vocabulary, PRUNING, REJECTION._replace(max_mismatch=header.tolerance or inf), decoder)

    def features(self, cepstra: Floats) -> Floats:
        return bottleneck(self._arrays, cepstra).astype(np.float32)

    def stages(self) -> Stages:
        recipe = self._header.recipe
        return Stages(Energies(recipe), Leveller(recipe, self._header.centred), resuming(self.features, REACH), REACH)

    def vocabulary(self, settings: LanguageSettings) -> Taught:
        return Taught([" ", *(f" {name}" for name in self._header.names[1:])], settings)
