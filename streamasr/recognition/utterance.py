"""One utterance: runs the acoustic model's passes through the searches, and reads words off the result."""

import time
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from streamasr.models.model import Scorer, Scores, Traits
from streamasr.protocol import Seconds, Word
from streamasr.recognition.budget import Budget
from streamasr.recognition.setup import Setup
from streamasr.search.lattice import POSTERIOR_SCALE, Lattice
from streamasr.units import RATE, Floats, samples

LAST_SILENCE = samples(80)
"""A model drops a word that touches the end of its audio, and reads words into a longer sudden silence."""


class Reading(NamedTuple):
    """`rejected` means that there was speech, and the grammar or the trained model has nothing like it."""

    words: list[Word]
    lattice: Lattice | None = None
    rejected: bool = False


def timed_words(
    lattice: Lattice, traits: Traits, position: Callable[[int], int], start: Seconds, end: Seconds
) -> list[Word]:
    """Return the best path's words, kept within `start` and `end`. `position` gives a frame's sample."""
    starts = [min(end, max(start, (position(span.first_frame) - traits.lead) / RATE)) for span in lattice.best]
    rows = zip(lattice.best, starts, [*starts[1:], end], lattice.confidences(POSTERIOR_SCALE), strict=False)
    return [
        Word(span.word, start, max(start, min((position(span.last_frame) + traits.trail) / RATE, limit)), confidence)
        for span, start, limit, confidence in rows
    ]


class Utterance:
    """Positions are in samples on the stream's clock: `start` and `end` of its audio, how far any pass has
    `scored`, where it stood when last `peeked` at, and where the last pass ended if it `closed`."""

    def __init__(self, traits: Traits, setup: Setup, scorer: Scorer, budget: Budget, start: int) -> None:
        self.start = self.end = self.scored = self.peeked = self.closed = start
        self.traits, self._strategy, self._scorer, self._budget = traits, setup.strategy, scorer, budget
        self._searches = {name: traits.decoder(space, budget.pruning) for name, space in setup.spaces.items()}
        self._tolerance = traits.tolerance if setup.settings.reject else np.inf
        self.on_scores: Callable[[int, Floats], None] = lambda *_: None
        scorer.begin(start)
        self.keep_scores = setup.strategy.needs_scores
        self._broken_at, self._was_cut = np.inf, False
        self._readings: dict[tuple[str, bool], Reading] = {}
        self._audio: list[Floats] = []
        self._settled: list[Floats] = []
        self._unsettled: Floats = np.zeros((0, 0), np.float32)

    @property
    def settled(self) -> int:
        return self.position(self._searches["words"].settled_frames)

    @property
    def active(self) -> int:
        return self._searches["words"].active

    def position(self, frame: int) -> int:
        return self.start + frame * self.traits.frame

    def push(self, audio: Floats) -> None:
        self._scorer.push(audio)
        self._audio.append(audio)
        self.end += audio.size

    def break_off(self, audio: Floats) -> None:
        """Take the last audio."""
        self._broken_at = self.end + audio.size
        self.push(np.pad(audio, (0, min(self.traits.trail, LAST_SILENCE))))

    def audio(self, start: Seconds, end: Seconds) -> Floats:
        first, last = (
            max(0, min(round(seconds * RATE), max(self.closed, self.scored)) - self.start) for seconds in (start, end)
        )
        return np.concatenate(self._audio)[first:last]

    def scores(self) -> Floats:
        """Return all the scores, if `keep_scores` was set from the start."""
        return np.concatenate([*self._settled, self._unsettled])

    def peek(self, due: float, hurry: bool) -> None:
        """due: when the audio became due for processing, on the monotonic clock."""
        owed = self._pass(lambda: self._scorer.peek(hurry), due).owed
        self.scored, self.peeked, self.closed = self.end - owed, self.end, self.start

    def close(self, end: int, due: float) -> None:
        """Score the audio up to `end` with full context, unless the search already stands there."""
        while self.closed != end:
            self.closed = min(end, self.settled + self.traits.window)
            self._pass(lambda: self._scorer.close(self.closed - self.start), due)
        self.scored = max(end, self.scored)

    def _pass(self, score: Callable[[], Scores], due: float) -> Scores:
        began, settled = time.monotonic(), self.settled
        scores = score()
        scored = time.monotonic()
        self._advance(scores)
        now = time.monotonic()
        self._budget.observe(1000 * (now - due), 1000 * (scored - began), 1000 * (now - scored), self.settled - settled)
        return scores

    def _advance(self, scores: Scores) -> None:
        self._readings.clear()
        self.on_scores(self.settled, scores.values)
        if self.keep_scores:
            self._settled.append(scores.values[: scores.settled].copy())
        self._unsettled = scores.values[scores.settled :].copy()
        for search in self._searches.values():
            search.pruning = self._budget.pruning
            search.advance(scores.values, scores.settled)

    def cut(self) -> None:
        """Move the end of a closed utterance back into the first break between words that is not settled."""
        search = self._searches.get("free", self._searches["words"])
        lattice, settled = search.leading(), search.settled_frames
        breaks = [(a.last_frame + b.first_frame + 1) // 2 for a, b in pairwise(lattice.best if lattice else [])]
        frame = next((frame for frame in breaks if frame >= settled), None)
        if frame is not None:
            self._advance(Scores(self._unsettled[: frame - settled], 0))
            self.closed, self._was_cut = self.position(frame), True

    def finish(self, keep: bool) -> None:
        self._scorer.finish((self.closed - self.start) // self.traits.frame if keep else 0, self._was_cut)

    def read(self, name: str, ended: bool) -> Reading:
        """Return what a search finds so far, or what it would if the utterance `ended` here."""
        if (name, ended) not in self._readings:
            self._readings[name, ended] = self._read(name, ended)
        return self._readings[name, ended]

    def _read(self, name: str, ended: bool) -> Reading:
        search, restricted = self._searches[name], name == "words" and "free" in self._searches
        lattice = search.ended() if ended else None
        # Pruning may have left no path at a word's end, which only a grammar takes for an answer.
        if not lattice and not (ended and restricted):
            lattice = search.leading()
        if restricted and (free := self.read("free", ended=False).lattice):
            letters, (misfit, each) = sum(len(span.word) for span in lattice.best) if lattice else 0, self.traits.misfit
            if not (lattice and letters and free.best) or free.score - lattice.score > misfit + each * letters:
                return Reading([], rejected=bool(free.best))
        if not lattice:
            return Reading([])
        if ended and name == "words":
            if lattice.mismatch > self._tolerance:
                return Reading([], rejected=True)
            lattice = self._strategy(lattice, self.scores, search.pruning)
        end = min(self.scored, self._broken_at) / RATE
        return Reading(timed_words(lattice, self.traits, self.position, self.start / RATE, end), lattice)

    def heard(self) -> list[Word]:
        """Return the words so far, whatever a grammar makes of them."""
        return self.read("free" if "free" in self._searches else "words", ended=False).words
