"""Keeps a stream's projected frames until its words are known."""

from bisect import bisect_left
from collections.abc import Sequence
from math import inf

import numpy as np

from streamasr.protocol import Word
from streamasr.speakers.voices import Projection, Voices
from streamasr.units import RATE, Floats


class VoiceLog:
    """It forgets frames that are more than `kept` samples old."""

    def __init__(self, projection: Projection, kept: float = inf) -> None:
        self._projection, self._kept = projection, kept
        self._middles: list[int] = []
        self._rows: list[Floats] = []

    def store(self, middles: Sequence[int], outputs: Floats) -> None:
        """Take a pass's frames, by the positions of their middles. They replace those from the same place on."""
        if middles:
            again = bisect_left(self._middles, middles[0])
            self._middles[again:], self._rows[again:] = middles, self._projection(outputs)
            old = bisect_left(self._middles, middles[-1] - self._kept)
            del self._middles[:old], self._rows[:old]

    def voices(self, words: Sequence[Word]) -> Voices:
        """A word has the frames whose middles it covers."""
        places = np.array([[bisect_left(self._middles, RATE * at) for at in (word.start, word.end)] for word in words])
        none = np.zeros(self._projection.matrix.shape[1], np.float32)
        return Voices(np.array([sum(self._rows[first:end], none) for first, end in places]), np.diff(places)[:, 0])
