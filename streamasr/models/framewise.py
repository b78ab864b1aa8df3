"""The encoder of models that judge each frame by itself and a few neighbours, and so need encode it only once."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from math import ceil, inf
from typing import NamedTuple, Protocol

import numpy as np

from streamasr.features.frames import HOP
from streamasr.models.model import Frames, Rejection, Timing
from streamasr.nn.scheduler import RunPass, run_alone
from streamasr.search.pruning import OTHER_WORDS, Pruning
from streamasr.units import Floats, samples

TIMING = Timing(
    frame=HOP,
    window=samples(10_000),
    live_window=samples(2000),
    partial_interval=samples(100),
    read_on=0,
    revises=False,
    word_lead=0,
    word_tail=HOP,
)
PRUNING = Pruning(18.0, 3000, 6.0, OTHER_WORDS, min_active=400, group_beams=(inf, 8.0, inf, inf))
REJECTION = Rejection(margin=5.0, margin_per_letter=0.5)
WARM_UP = 150
"""Until so many frames have been heard, their mean is too uncertain for any to be settled."""
LIVE_BLOCK, FILE_BLOCK, STATISTICS_FRAMES = 10, 900, 3000
"""Frames are normalised in fixed blocks, each by what has been heard up to its end, however the passes fall."""
CATCH_UP_FRAMES = 10
"""How many frames a costly partial pass takes on, beyond as many as are new."""


class Extractor(Protocol):
    def restart(self) -> None: ...

    def push(self, audio: Floats) -> Floats: ...


class Normaliser(Protocol):
    @property
    def frames(self) -> float:
        """How many it remembers from earlier utterances."""

    def apply(self, frames: Floats, utterance: Floats) -> Floats:
        """Normalise `frames` by `utterance`, which is everything heard since it began."""

    def update(self, utterance: Floats) -> None: ...


class Unnormalised:
    frames = WARM_UP

    def apply(self, frames: Floats, utterance: Floats) -> Floats:
        return frames

    def update(self, utterance: Floats) -> None:
        """There is nothing to remember."""


class Adaptation(Protocol):
    """What has been learnt of the speaker. It never changes, so a pass can try out frames that are not settled."""

    def after(self, frames: Floats, raw: Floats) -> Adaptation:
        """Return what is known once these next frames are heard too. raw: as they were before normalisation."""

    def apply(self, frames: Floats) -> Floats: ...


class Unadapted:
    def after(self, frames: Floats, raw: Floats) -> Unadapted:
        return self

    def apply(self, frames: Floats) -> Floats:
        return frames


class Stages(NamedTuple):
    """`encode` takes normalised and adapted features, and looks at most `reach` frames either way. If it is `costly`,
    partial passes give only frames that they can settle, and few at a time, so that all take about as long."""

    extractor: Extractor
    normaliser: Normaliser
    encode: Callable[[Floats], Floats]
    reach: int
    costly: bool = False
    adaptation: Adaptation = Unadapted()


class FramewiseEncoder:
    """Frames are counted from the oldest that is still kept."""

    def __init__(self, stages: Stages, live: bool) -> None:
        self._stages, self._block = stages, LIVE_BLOCK if live else FILE_BLOCK
        self._kept = stages.adaptation
        self._begin()

    def _begin(self) -> None:
        self._stages.extractor.restart()
        self._features = self._stages.extractor.push(np.zeros(0, np.float32))
        self._normalised: list[Floats] = []
        self._audio: list[Floats] = []
        self._settled = self._final_end = self._dropped = 0
        self._adaptation = self._final_adaptation = self._kept

    def begin_segment(self, language: str) -> None:
        pass

    def push(self, audio: Floats) -> None:
        self._audio.append(audio)

    def partial_pass(self, quick: bool) -> Frames:
        before, heard, reach = len(self._features), self._extract(), self._stages.reach
        self._normalise_blocks(heard)
        if not self._stages.costly:
            values, settled, _ = self._encode(heard, self._normalise(heard)[0])
            return Frames(values[: max(settled, len(values) - reach)], settled)
        end = max(min(1, heard), min(len(self._normalised), self._settled + reach + heard - before + CATCH_UP_FRAMES))
        values, settled, _ = self._encode(end, self._normalise(end)[0])
        return Frames(values[:settled], settled)

    def final_pass(self, end: int) -> Frames:
        self._final_end = min(self._extract(), end // HOP - self._dropped)
        self._normalise_blocks(self._final_end)
        rest, self._final_adaptation = self._normalise(self._final_end)
        frames = self._encode(self._final_end, rest)
        old = max(0, self._settled - STATISTICS_FRAMES)
        self._features, self._normalised = self._features[old:], self._normalised[old:]
        self._settled -= old
        self._final_end -= old
        self._dropped += old
        return frames

    def end_segment(self, keep: bool) -> None:
        self._extract()  # An estimate of the noise outlasts the segment, and must not depend on its passes.
        if keep:
            self._stages.normaliser.update(self._features[: self._final_end])
            self._kept = self._final_adaptation
        self._begin()

    def _extract(self) -> int:
        """Return how many frames there are."""
        if self._audio:
            self._features = np.concatenate([self._features, self._stages.extractor.push(np.concatenate(self._audio))])
            self._audio = []
        return len(self._features)

    def _normalise(self, end: int) -> tuple[list[Floats], Adaptation]:
        """Return the frames from the last block up to `end`, and the adaptation that has heard them."""
        raw, heard = self._features[len(self._normalised) : end], self._features[:end][-STATISTICS_FRAMES:]
        if not len(raw):
            return [], self._adaptation
        frames = self._stages.normaliser.apply(raw, heard)
        adaptation = self._adaptation.after(frames, raw)
        return list(adaptation.apply(frames)), adaptation

    def _normalise_blocks(self, heard: int) -> None:
        warm = ceil(WARM_UP - self._stages.normaliser.frames)
        while (end := max(warm, len(self._normalised) + self._block)) <= heard:
            block, self._adaptation = self._normalise(end)
            self._normalised += block

    def _encode(self, end: int, rest: list[Floats]) -> Frames:
        """rest: the normalised frames after the last block."""
        before, reach = self._settled, self._stages.reach
        first = max(0, before - reach)
        values = self._stages.encode(np.array(self._normalised[first:end] + rest))
        self._settled = max(before, min(end, len(self._normalised)) - reach)
        return Frames(values[before - first :], self._settled - before)


class FramewiseModel(ABC):
    """A subclass has a `head`, and gives each stream its `stages`."""

    timing = TIMING

    @abstractmethod
    def stages(self) -> Stages: ...

    def encoder(self, live: bool = False, run_pass: RunPass = run_alone) -> FramewiseEncoder:
        return FramewiseEncoder(self.stages(), live)
