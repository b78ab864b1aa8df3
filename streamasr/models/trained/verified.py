"""Puts a verifier behind a model of any kind. The verifier's bands travel beside the model's own frames."""

from dataclasses import replace
from functools import partial

import numpy as np

from streamasr.features.cepstra import Energies
from streamasr.models.framewise import FramewiseModel, Stages
from streamasr.models.model import Head
from streamasr.models.trained.repeats import remembering
from streamasr.models.trained.verifier import Verifier
from streamasr.search.lattice import Lattice
from streamasr.search.pruning import Pruning
from streamasr.search.space import NewDecoder, Space
from streamasr.units import Floats


class WithBands:
    """The Extractor, the Normaliser and the encoding of `stages`, with band energies as further columns."""

    def __init__(self, stages: Stages, energies: Energies) -> None:
        self._stages, self._extractors, self._width = stages, (stages.extractor, energies), energies.recipe.bands
        self.restart()

    def restart(self) -> None:
        for extractor in self._extractors:
            extractor.restart()
        self._unpaired = [extractor.push(np.zeros(0, np.float32)) for extractor in self._extractors]

    def push(self, audio: Floats) -> Floats:
        """One extractor may be a frame ahead, if its window is shorter."""
        rows = [np.vstack([old, one.push(audio)]) for old, one in zip(self._unpaired, self._extractors, strict=True)]
        count = min(map(len, rows))
        self._unpaired = [part[count:] for part in rows]
        return np.hstack([part[:count] for part in rows])

    @property
    def frames(self) -> float:
        return self._stages.normaliser.frames

    def apply(self, frames: Floats, utterance: Floats) -> Floats:
        own = self._stages.normaliser.apply(frames[:, : -self._width], utterance[:, : -self._width])
        return np.hstack([own, frames[:, -self._width :]])

    def update(self, utterance: Floats) -> None:
        self._stages.normaliser.update(utterance[:, : -self._width])

    def encode(self, frames: Floats) -> Floats:
        return np.hstack([self._stages.encode(frames[:, : -self._width]), frames[:, -self._width :]])


class VerifiedDecoder:
    """A Decoder whose mismatch is the verifier's."""

    def __init__(self, verifier: Verifier, new_decoder: NewDecoder, space: Space, pruning: Pruning) -> None:
        self._mismatch, self._decoder = remembering(verifier.mismatch), new_decoder(space, pruning)
        self.pruning = pruning
        self._bands: Floats = np.zeros((0, verifier.recipe.bands), np.float32)
        self.settled_frames = 0

    @property
    def active(self) -> int:
        return self._decoder.active

    def advance(self, frames: Floats, settled: int) -> None:
        own, bands = np.hsplit(frames, [-self._bands.shape[1]])
        self._bands, self._decoder.pruning = np.vstack([self._bands[: self.settled_frames], bands]), self.pruning
        self._decoder.advance(np.ascontiguousarray(own), settled)
        self.settled_frames = self._decoder.settled_frames

    def leading(self, rivals: bool = True) -> Lattice | None:
        return self._decoder.leading(rivals)

    def ended(self) -> Lattice | None:
        lattice = self._decoder.ended()
        return lattice and replace(lattice, mismatch=self._mismatch(self._bands, lattice.best))


class Verified(FramewiseModel):
    def __init__(self, model: FramewiseModel, head: Head, verifier: Verifier) -> None:
        self._model, self._verifier, self.timing = model, verifier, model.timing
        self.head = head._replace(
            rejection=head.rejection._replace(max_mismatch=1.0),
            decoder=partial(VerifiedDecoder, verifier, head.decoder),
        )

    def stages(self) -> Stages:
        stages = self._model.stages()
        both = WithBands(stages, Energies(self._verifier.recipe))
        return stages._replace(extractor=both, normaliser=both, encode=both.encode)
