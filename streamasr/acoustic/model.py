"""The seam between acoustic models and the rest of the recognizer."""

from typing import NamedTuple, Protocol

from streamasr.search.graph import Graph
from streamasr.units import Floats


class Scores(NamedTuple):
    """values: (frames, units) for all frames not settled before. The first `settled` will not change again."""

    values: Floats
    settled: int


class Scorer(Protocol):
    """Scores one stream's utterances. Positions are in samples from the start of the current one."""

    def push(self, audio: Floats) -> None:
        """Add audio to the utterance."""

    def peek(self, hurry: bool) -> Scores:
        """Score all the audio so far cheaply, and more so in a `hurry`. This has no effect on `close`."""

    def close(self, end: int) -> Scores:
        """Score the audio up to `end` as well as possible. At most `window` samples may be unsettled."""

    def finish(self, frames: int, cut: bool) -> None:
        """End the utterance, keeping that many of the frames last closed, or none, as context for the next.

        cut: the next one goes on from that very frame.
        """


class AcousticModel(Protocol):
    """Shared by all streams. `spellings` are those of the graph's labels; `frame` and `window` are in samples."""

    graph: Graph
    spellings: list[str]
    frame: int
    window: int

    def scorer(self) -> Scorer: ...
