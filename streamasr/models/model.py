"""The seam between acoustic models and the rest of the recognizer."""

from math import inf
from typing import NamedTuple, Protocol

from streamasr.language.vocabulary import Vocabulary
from streamasr.search.pruning import Pruning
from streamasr.search.space import NewDecoder
from streamasr.search.viterbi import Viterbi
from streamasr.settings import Settings
from streamasr.units import Floats, samples

MAX_LENGTH = samples(30_000)
"""No utterance is longer."""


class Scores(NamedTuple):
    """values: (frames, units) for all frames not settled before. The first `settled` will not change again.

    owed: samples that a peek has left for the next.
    """

    values: Floats
    settled: int
    owed: int = 0


class Scorer(Protocol):
    """Scores one stream's utterances. Positions are in samples from the start of the current one."""

    def begin(self, start: int) -> None:
        """Begin an utterance, at this position on the stream's clock."""

    def push(self, audio: Floats) -> None:
        """Add audio to the utterance."""

    def peek(self, hurry: bool) -> Scores:
        """Score all the audio so far cheaply, and more so in a `hurry`."""

    def close(self, end: int) -> Scores:
        """Score the audio up to `end` as well as possible. At most `window` samples may be unsettled."""

    def finish(self, frames: int, cut: bool) -> None:
        """End the utterance, keeping that many of the frames last closed, or none, as context for the next.

        cut: the next one goes on from that very frame.
        """


class Traits(NamedTuple):
    """How a model wants to be run. Times are in samples.

    revises: its peeks are rough work that a closing pass does again. If not, peeks cost nothing extra.
    lead, trail: how far a word reaches beyond the frames of its first and last label.
    misfit: how far a grammar's sentence may score below the best free one and be accepted, and how much
    further for each letter, in natural log units. tolerance: the greatest `misfit` of a lattice that is accepted.
    """

    frame: int
    window: int
    peek_interval: int
    revises: bool
    lead: int
    trail: int
    pruning: Pruning
    misfit: tuple[float, float]
    decoder: NewDecoder = Viterbi
    tolerance: float = inf


class AcousticModel(Protocol):
    """Shared by all streams."""

    traits: Traits

    def scorer(self) -> Scorer: ...

    def vocabulary(self, settings: Settings) -> Vocabulary: ...
