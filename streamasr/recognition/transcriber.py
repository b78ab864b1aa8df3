"""Drains a ring buffer into a stream: resampling, gaps, and the level and lag that status reports."""

import time
from collections.abc import Callable, Iterable

import numpy as np
import soxr

from streamasr.audio.ring import SILENCE_DB, Lost, Ring, decibels
from streamasr.protocol import Event, Gap
from streamasr.recognition.stream import Stream
from streamasr.units import RATE, Floats

IDLE_WAIT_SECONDS = {"battery": 0.16, "balanced": 0.05, "fastest": 0.0}
"""While nobody speaks, most of the work is in waking up, so audio is taken this much less often."""
PEEK_BACKLOG = 0.1
"""With more seconds than this waiting, a partial would be out of date before it was computed."""


class Transcriber:
    """`drain` runs on the recognition thread. Other threads may read the attributes, and replace `taps`:
    further streams on the same audio, each with where its events go."""

    def __init__(self, stream: Stream, emit: Callable[[Event], None], partials_wanted: Callable[[], bool]) -> None:
        self.stream = stream
        self.level_db = SILENCE_DB
        self.silent_seconds = 0.0
        self._emit, self._partials_wanted = emit, partials_wanted
        self.taps: dict[Stream, Callable[[Event], None]] = {}
        self._due: float | None = None

    @property
    def lag_ms(self) -> float:
        due = self._due
        return 1000 * (time.monotonic() - due) if due else 0.0

    def drain(self, ring: Ring) -> None:
        """Recognise everything in `ring` until it is closed, and finish the last utterance."""
        self._skip(ring.start - self.stream.seconds)
        self.silent_seconds = 0.0
        # The default quality would hold back some 30 ms of audio.
        resampler = soxr.ResampleStream(ring.rate, RATE, 1, quality="LQ")
        for item in ring:
            if isinstance(item, Lost):
                start = self.stream.seconds
                self._skip(item.seconds, Gap(start, start + item.seconds, item.reason))
            elif callable(item):
                item()
            else:
                self._hear(resampler.resample_chunk(item), ring.backlog)
                if not self.stream.speaking:
                    ring.wait_idle(IDLE_WAIT_SECONDS[self.stream.setup.settings.preset])
        self._hear(resampler.resample_chunk(np.zeros(0, np.float32), last=True), PEEK_BACKLOG)
        self._each(Stream.flush)
        self.level_db = SILENCE_DB

    def report(self, events: Iterable[Event]) -> None:
        for event in events:
            self._emit(event)

    def _skip(self, seconds: float, *gaps: Gap) -> None:
        self._each(lambda stream: [*stream.skip(seconds), *gaps])

    def _each(self, step: Callable[[Stream], list[Event]]) -> None:
        """The stream goes first, since the taps read its scores. A new tap catches up with its clock."""
        before = self.stream.seconds
        self.report(step(self.stream))
        for tap, emit in self.taps.items():
            for event in [*([] if tap.seconds else tap.skip(before)), *step(tap)]:
                emit(event)

    def _hear(self, audio: Floats, backlog: float) -> None:
        if not audio.size:
            return
        seconds = audio.size / RATE
        self.level_db = decibels(audio)
        self.silent_seconds = self.silent_seconds + seconds if self.level_db <= SILENCE_DB + 1 else 0.0
        lag = backlog + seconds
        self._due = time.monotonic() - lag
        self.stream.partials = self._partials_wanted()
        self._each(lambda stream: stream.feed(audio, lag, peek=backlog < PEEK_BACKLOG))
        self._due = None
