"""Makes one conversation of channels that were recognised apart. Each channel is a speaker.

A microphone also hears the neighbour, and mono is often stored as two equal channels. What several channels heard
is kept once, from the loudest.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter

import numpy as np

from streamasr.protocol import Final, Seconds, Word
from streamasr.speakers.splitting import Splitter
from streamasr.speakers.turns import change_costs, clauses
from streamasr.units import RATE, Floats, samples

METERED = samples(100)
SAME_TIME = 0.3
"""Two channels heard one word if it starts within so many seconds in each."""
LOUDER = 1.5
"""To count as louder than an earlier channel, one needs so many times its energy."""
COINCIDENCE = 0.1
"""Up to this share of a channel's words may be another's by chance, as when both say goodbye."""


class Channel:
    """One channel's finals, and how loud it has been."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.finals: list[Final] = []
        self._starts: dict[str, list[Seconds]] = defaultdict(list)
        self._energies: dict[int, float] = defaultdict(float)

    def add(self, finals: list[Final]) -> None:
        """Take the next finals that have words."""
        self.finals += finals
        for word in (word for final in finals for word in final.words):
            self._starts[word.word].append(word.start)

    def meter(self, audio: Floats, position: int) -> None:
        """Take the audio that begins at `position`."""
        first, offset = divmod(position, METERED)
        energies = np.bincount((offset + np.arange(audio.size)) // METERED, np.square(audio, dtype=float))
        for step, energy in enumerate(energies.tolist(), first):
            self._energies[step] += energy

    def _energy(self, word: Word) -> float:
        first, last = (round(seconds * RATE) // METERED for seconds in (word.start, word.end))
        return sum(self._energies.get(step, 0.0) for step in range(first, last + 1))

    def drowns(self, other: Channel, word: Word) -> bool:
        return self._energy(word) > other._energy(word) * (LOUDER if self.number > other.number else 1 / LOUDER)

    def heard(self, word: Word) -> bool:
        starts = self._starts.get(word.word, [])
        return bisect_left(starts, word.start - SAME_TIME) < bisect_right(starts, word.start + SAME_TIME)


def crosstalk(channel: Channel, others: Sequence[Channel]) -> np.ndarray:
    """Return whether each of the channel's words is another's. If louder channels have most of a clause, so is
    all of it that they drown: faint speech is partly misheard."""
    words = [word for final in channel.finals for word in final.words]
    louder = [[other for other in others if other.drowns(channel, word)] for word in words]
    shared = np.array([any(other.heard(word) for other in its) for word, its in zip(words, louder, strict=True)])
    numbers = clauses(np.concatenate([change_costs(final) for final in channel.finals]))
    overheard = 2 * np.bincount(numbers, shared) >= np.bincount(numbers)
    return overheard[numbers] & np.array(list(map(bool, louder))) & (shared.mean() > COINCIDENCE)


def own_finals(channel: Channel, channels: Sequence[Channel]) -> Iterator[Final]:
    foreign, splitter = iter(crosstalk(channel, [other for other in channels if other is not channel])), Splitter()
    for final in channel.finals:
        yield from splitter.split(final, ["" if next(foreign) else str(channel.number) for _ in final.words])


def label_channels(channels: Sequence[Channel]) -> list[Final]:
    """Return the finals of all, in the order of their starts. They overlap where the speakers did."""
    finals = [final for channel in channels if channel.finals for final in own_finals(channel, channels)]
    splitter = Splitter()
    return [splitter.following(final, final.speaker) for final in sorted(finals, key=attrgetter("start"))]
