"""Lets further streams on the same audio use one stream's scores, wherever their own utterances begin and end."""

from collections.abc import Callable

import numpy as np

from streamasr.models.model import MAX_LENGTH, Scores, Traits
from streamasr.units import Floats, samples

UNSETTLED = samples(2000)


class Timeline:
    """The newest scores of the last MAX_LENGTH samples, by position on the stream's clock."""

    def __init__(self, traits: Traits, blank: Floats) -> None:
        """blank: the scores of a silent frame."""
        self.traits = traits
        self._positions, self._rows = [-2 * MAX_LENGTH], [blank]

    def write(self, position: int, scores: Floats) -> None:
        first, last = np.searchsorted(self._positions, [position - MAX_LENGTH, position - self.traits.frame // 2])
        kept = slice(max(1, first), last)
        new = range(position, position + len(scores) * self.traits.frame, self.traits.frame)
        self._positions = [self._positions[0], *self._positions[kept], *new]
        self._rows = [self._rows[0], *self._rows[kept], *scores.copy()]

    def read(self, start: int, end: int) -> Floats:
        """Return a row for each frame from `start` to `end`: the nearest there is, or else silence."""
        frame, positions = self.traits.frame, np.array(self._positions)
        wanted = np.arange(start, end, frame)
        found = np.searchsorted(positions, wanted + frame // 2) - 1
        found[wanted - positions[found] > frame // 2] = 0
        return np.array([self._rows[index] for index in found], np.float32).reshape(-1, self._rows[0].size)


class SharedScorer:
    """A Scorer that reads a timeline. `score_until` has its stream score the audio up to a position."""

    def __init__(self, timeline: Timeline, score_until: Callable[[int], None]) -> None:
        self._timeline, self._score_until = timeline, score_until

    def begin(self, start: int) -> None:
        self._start = self._settled = self._end = start

    def push(self, audio: Floats) -> None:
        self._end += audio.size

    def peek(self, hurry: bool) -> Scores:
        self._score_until(self._end - self._timeline.traits.peek_interval)
        return self._read(self._end)

    def close(self, end: int) -> Scores:
        self._score_until(self._start + end)
        return self._read(self._start + end)

    def _read(self, end: int) -> Scores:
        values, frame = self._timeline.read(self._settled, end), self._timeline.traits.frame
        settled = max(0, len(values) - UNSETTLED // frame)
        self._settled += settled * frame
        return Scores(values, settled)

    def finish(self, frames: int, cut: bool) -> None:
        """Context is the business of the stream that scores."""
