"""The scorer of models that judge each frame by itself and a few neighbours, and so need score it only once."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from streamasr.features.frames import HOP
from streamasr.models.model import MAX_LENGTH, Scores, Traits
from streamasr.search.pruning import OTHER_WORDS, Pruning
from streamasr.units import Floats, samples

FRAMEWISE = Traits(
    frame=HOP,
    window=samples(10_000),
    peek_interval=samples(100),
    revises=False,
    lead=0,
    trail=HOP,
    pruning=Pruning(18.0, 3000, 6.0, OTHER_WORDS, min_active=400, group_beams=(np.inf, 8.0, np.inf, np.inf)),
    misfit=(5.0, 0.5),
)
WARM_UP = 150
"""Until so many frames have been heard, their mean is too uncertain for any to be settled."""
MOST_FRAMES = 12
LAST_SETTLED = (MAX_LENGTH - samples(1500)) // HOP
"""An overlong utterance is cut between two words, which must be found among unsettled frames."""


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


class FramewiseScorer:
    """`score` turns normalised features into scores, looking at most `reach` frames either way."""

    def __init__(
        self,
        extractor: Extractor,
        normaliser: Normaliser | None,
        score: Callable[[Floats], Floats],
        reach: int,
        eager: bool = True,
    ) -> None:
        self._extractor, self._normaliser, self._score, self._reach = extractor, normaliser, score, reach
        self._eager = eager
        self.begin(0)

    def begin(self, start: int) -> None:
        self._extractor.restart()
        self._features = self._extractor.push(np.zeros(0, np.float32))
        self._audio: list[Floats] = []
        self._settled = self._scored = 0

    def push(self, audio: Floats) -> None:
        self._audio.append(audio)

    def peek(self, hurry: bool) -> Scores:
        """Unless it is `eager`, this scores only frames that it can settle, and few at a time, so that all
        passes cost about the same. The last frames lack their neighbours, and would only be searched again."""
        heard = len(self._heard())
        if not (self._eager or self._is_warm(heard)):
            return Scores(self._score(self._features[:1])[:0], 0)
        end = heard if self._eager else min(heard, self._scored + MOST_FRAMES)
        values, settled, _ = self._scores(end, heard)
        return Scores(values[: max(settled, len(values) - self._reach)], settled, (heard - end) * HOP)

    def close(self, end: int) -> Scores:
        end = min(len(self._heard()), max(self._settled, end // HOP))
        return self._scores(end, end)

    def _heard(self) -> Floats:
        if self._audio:
            self._features = np.concatenate([self._features, self._extractor.push(np.concatenate(self._audio))])
            self._audio = []
        return self._features

    def _is_warm(self, frames: int) -> bool:
        return not self._normaliser or frames + self._normaliser.frames >= WARM_UP

    def _scores(self, end: int, known: int) -> Scores:
        """Score the frames up to `end`, normalised by those up to `known`."""
        before, first, self._scored = self._settled, max(0, self._settled - self._reach), end
        features = self._features[first:end]
        values = self._score(self._normaliser.apply(features, self._features[:known]) if self._normaliser else features)
        if self._is_warm(known):
            self._settled = max(before, min(end - self._reach, LAST_SETTLED))
        return Scores(values[before - first :], self._settled - before)

    def finish(self, frames: int, cut: bool) -> None:
        if frames and self._normaliser:
            self._normaliser.update(self._features[:frames])
