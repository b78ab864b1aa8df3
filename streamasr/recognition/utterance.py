"""One utterance: runs the acoustic model's passes through the search, and reads words off the result."""

import time
from collections.abc import Callable
from itertools import pairwise

from streamasr.acoustic.model import AcousticModel, Scorer, Scores
from streamasr.protocol import Word
from streamasr.recognition.budget import Budget
from streamasr.search.language import Language
from streamasr.search.lattice import Lattice
from streamasr.search.viterbi import Viterbi
from streamasr.units import RATE, Floats, samples

POSTERIOR_SCALE = 0.5
LEAD, TRAIL = samples(40), samples(200)
"""A CTC label marks an instant of its sound. Words begin and end about this far from their outer labels."""


class Utterance:
    """Positions are in samples on the stream's clock. `start` is where its audio begins, pre-roll included."""

    def __init__(self, model: AcousticModel, language: Language, scorer: Scorer, budget: Budget, start: int) -> None:
        self.start = self.end = self.scored = self.closed = start
        self._model, self._scorer, self._budget = model, scorer, budget
        self._search = Viterbi(model.graph, language, model.spellings, budget.pruning)

    @property
    def settled(self) -> int:
        return self.position(self._search.settled_frames)

    def position(self, frame: int) -> int:
        return self.start + frame * self._model.frame

    def push(self, audio: Floats) -> None:
        self._scorer.push(audio)
        self.end += audio.size

    def peek(self, due: float) -> None:
        """due: when the audio became due for processing, on the monotonic clock."""
        self._pass(lambda: self._scorer.peek(self._budget.hurry), due)
        self.scored, self.closed = self.end, self.start

    def close(self, end: int, due: float) -> None:
        """Score the audio up to `end` with full context, unless the search already stands there."""
        while self.closed != end:
            self.closed = min(end, self.settled + self._model.window)
            self._pass(lambda: self._scorer.close(self.closed - self.start), due)
        self.scored = max(end, self.scored)

    def _pass(self, score: Callable[[], Scores], due: float) -> None:
        began = time.monotonic()
        self._scores = score()
        scored = time.monotonic()
        self._search.pruning = self._budget.pruning
        self._search.advance(*self._scores)
        now = time.monotonic()
        self._budget.observe(1000 * (now - due), 1000 * (scored - began), 1000 * (now - scored))

    def cut(self) -> None:
        """Move the end of a closed utterance back into the first break between words that is not settled."""
        lattice, settled = self._search.leading(), self._search.settled_frames
        spans = lattice.best if lattice else []
        breaks = [(a.last_frame + b.first_frame + 1) // 2 for a, b in pairwise(spans)]
        frame = next((frame for frame in breaks if frame >= settled), None)
        if frame is not None:
            self._search.advance(self._scores.values[self._scores.settled :][: frame - settled], 0)
            self.closed = self.position(frame)

    def leading(self) -> list[Word]:
        return self.words(self._search.leading())

    def ended(self) -> Lattice | None:
        return self._search.ended()

    def finish(self, keep: bool) -> None:
        self._scorer.finish((self.closed - self.start) // self._model.frame if keep else 0)

    def words(self, lattice: Lattice | None) -> list[Word]:
        if lattice is None:
            return []
        starts = [max(self.start, self.position(span.first_frame) - LEAD) for span in lattice.best]
        limits = [*starts[1:], self.scored]
        return [
            Word(
                span.word,
                start / RATE,
                max(start, min(self.position(span.last_frame) + TRAIL, limit)) / RATE,
                confidence,
            )
            for span, start, limit, confidence in zip(
                lattice.best, starts, limits, lattice.confidences(POSTERIOR_SCALE), strict=False
            )
        ]
