"""Drains a ring buffer into a stream: resampling, gaps, and the level and lag that status reports."""

import time
from collections.abc import Callable, Iterable

import numpy as np
import soxr

from streamasr.audio.ring import Lost, Ring
from streamasr.protocol import Event, Gap
from streamasr.recognition.stream import Stream
from streamasr.units import RATE, Floats

SILENCE_DB = -120.0
PEEK_BACKLOG = 0.1
"""With more seconds than this waiting, a partial would be out of date before it was computed."""


class Transcriber:
    """`drain` runs on the recognition thread. Other threads may read the attributes."""

    def __init__(self, stream: Stream, emit: Callable[[Event], None], partials_wanted: Callable[[], bool]) -> None:
        self.stream = stream
        self.level_db = SILENCE_DB
        self.silent_seconds = 0.0
        self._emit, self._partials_wanted = emit, partials_wanted
        self._due: float | None = None

    @property
    def lag_ms(self) -> float:
        due = self._due
        return 1000 * (time.monotonic() - due) if due else 0.0

    def drain(self, ring: Ring) -> None:
        """Recognise everything in `ring` until it is closed, and finish the last utterance."""
        self.report(self.stream.skip(ring.start - self.stream.seconds))
        self.silent_seconds = 0.0
        # The default quality would hold back some 30 ms of audio.
        resampler = soxr.ResampleStream(ring.rate, RATE, 1, quality="LQ")
        for item in ring:
            if isinstance(item, Lost):
                start = self.stream.seconds
                self.report([*self.stream.skip(item.seconds), Gap(start, start + item.seconds, item.reason)])
            elif callable(item):
                item()
            else:
                self._hear(resampler.resample_chunk(item), ring.backlog)
        self._hear(resampler.resample_chunk(np.zeros(0, np.float32), last=True), PEEK_BACKLOG)
        self.report(self.stream.flush())
        self.level_db = SILENCE_DB

    def report(self, events: Iterable[Event]) -> None:
        for event in events:
            self._emit(event)

    def _hear(self, audio: Floats, backlog: float) -> None:
        if not audio.size:
            return
        seconds = audio.size / RATE
        self.level_db = 10 * float(np.log10(max(audio.var(), 10 ** (SILENCE_DB / 10))))
        self.silent_seconds = self.silent_seconds + seconds if self.level_db <= SILENCE_DB + 1 else 0.0
        lag = backlog + seconds
        self._due = time.monotonic() - lag
        self.stream.partials = self._partials_wanted()
        self.report(self.stream.feed(audio, lag, peek=backlog < PEEK_BACKLOG))
        self._due = None
