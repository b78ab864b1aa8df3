"""The ring buffer between a capture thread and the recognizer."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from streamasr.audio.channels import Mixer
from streamasr.units import Floats

CAPACITY_SECONDS = 40
READ_SECONDS = 0.5
SILENCE_DB = -120.0
STEADY_WAITS = 4
"""How many times as long an idle wait lasts while the sound stays at the background's level."""
STIR, BACKGROUND_RISE = 2.0, 1.02
"""A block that swings so many times as widely as the background ends that. The background may rise so much a block."""


def decibels(audio: Floats) -> float:
    return 10 * float(np.log10(max(float(audio.var()), 10 ** (SILENCE_DB / 10))))


class Lost(NamedTuple):
    seconds: float
    reason: str


Mark = Lost | Callable[[], None]


class Ring:
    """One unbroken run of a source, from second `start` of the stream's clock. One thread writes, one reads.

    The writer never waits: when the ring is full it overwrites the oldest audio, and the reader is told.
    """

    def __init__(self, rate: int, channels: int, start: float, seconds: float = CAPACITY_SECONDS) -> None:
        self.rate, self.start = rate, start
        self._frames = np.zeros((round(seconds * rate), channels), np.float32)
        self._written = self._claimed = self._read = 0
        self._marks: deque[tuple[int, Mark]] = deque()
        self._mixer, self._missed = Mixer(rate), 0.0
        self._closed = False
        self._changed, self._urgent, self._stirred = threading.Event(), threading.Event(), threading.Event()
        self._background = 0.0

    @property
    def backlog(self) -> float:
        """Seconds written and not yet read."""
        return (self._written - self._read) / self.rate

    @property
    def end(self) -> float:
        """Where the audio written so far ends on the stream's clock."""
        return self.start + self._missed + self._written / self.rate

    def write(self, block: Floats) -> None:
        """block: (frames, channels), no longer than the ring."""
        at = self._written % len(self._frames)
        fits = min(len(block), len(self._frames) - at)
        self._claimed = self._written + len(block)
        self._frames[at : at + fits] = block[:fits]
        self._frames[: len(block) - fits] = block[fits:]
        self._written = self._claimed
        swing = float(block.max(initial=-1) - block.min(initial=1))
        if swing > STIR * self._background:
            self._stirred.set()
        self._background = max(0.0, min(BACKGROUND_RISE * self._background + 1e-5, swing))
        self._changed.set()

    def mark(self, mark: Mark) -> None:
        """Have the reader meet `mark` after the audio written so far. Any thread may call this."""
        self._missed += mark.seconds if isinstance(mark, Lost) else 0
        self._marks.append((self._written, mark))
        self._wake()

    def close(self) -> None:
        self._closed = True
        self._wake()

    def _wake(self) -> None:
        for event in self._urgent, self._stirred, self._changed:
            event.set()

    def wait_idle(self, seconds: float) -> None:
        """Let audio gather for so long, and longer if nothing stirs, unless some is waiting already or a mark comes."""
        self._urgent.clear()
        self._stirred.clear()
        if not (self.backlog or self._marks or self._closed):
            self._urgent.wait(seconds)
            self._stirred.wait((STEADY_WAITS - 1) * seconds)

    def __iter__(self) -> Iterator[Floats | Mark]:
        """Yield mono blocks and marks in order, waiting for more until the ring is closed."""
        while True:
            self._changed.clear()
            closed, written = self._closed, self._written
            until, mark = self._marks[0] if self._marks else (written, None)
            if self._read < until:
                yield self._take(min(until, self._read + round(READ_SECONDS * self.rate)))
            elif mark is not None:
                yield self._marks.popleft()[1]
            elif closed:
                return
            else:
                self._changed.wait()

    def _take(self, until: int) -> Floats | Lost:
        start, capacity = self._read, len(self._frames)
        block = self._frames.take(np.arange(start % capacity, start % capacity + until - start), 0, mode="wrap")
        if self._claimed - start > capacity:
            # Giving up a quarter of the ring at once makes one gap, where the least would make hundreds.
            self._read = min(self._written, self._claimed - capacity * 3 // 4)
            return Lost((self._read - start) / self.rate, "overrun")
        self._read = until
        return self._mixer.mono(block)
