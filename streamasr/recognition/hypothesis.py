"""What a search has made of an utterance."""

from collections.abc import Sequence
from typing import NamedTuple

from streamasr.models.model import Timing
from streamasr.protocol import Word
from streamasr.search.lattice import POSTERIOR_SCALE, Lattice
from streamasr.units import RATE


class Hypothesis(NamedTuple):
    """`rejected` means that there was speech, and the grammar or the trained model has nothing like it."""

    words: list[Word]
    lattice: Lattice | None = None
    rejected: bool = False


def timed_words(lattice: Lattice, timing: Timing, positions: Sequence[int], start: int, end: int) -> list[Word]:
    """Return the best path's words, kept within `start` and `end`. positions: each frame's."""

    def position(frame: int, shift: int) -> int:
        return min(end, max(start, positions[min(frame, len(positions) - 1)] + shift))

    starts, words = [position(span.first_frame, -timing.word_lead) for span in lattice.best], []
    rows = zip(lattice.best, starts, [*starts[1:], end], lattice.confidences(POSTERIOR_SCALE), strict=False)
    for span, first, limit, confidence in rows:
        last = max(first, min(position(span.last_frame, timing.word_tail), limit))
        words.append(Word(span.word, first / RATE, last / RATE, confidence, span.written))
    return words
