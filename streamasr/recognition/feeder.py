"""Feeds a stream from a ring buffer: resampling, gaps, commands, and the level and lag that status reports."""

import time
from collections.abc import Callable

import numpy as np
import soxr

from streamasr.audio.ring import SILENCE_DB, Lost, Ring, decibels
from streamasr.protocol import Event
from streamasr.recognition.stream import Stream
from streamasr.units import RATE, Floats

IDLE_WAIT_SECONDS = {"battery": 0.16, "balanced": 0.05, "fastest": 0.0}
"""While nobody speaks, most of the work is in waking up, so audio is taken this much less often."""
Command = Callable[[Stream], list[Event]]


class Feeder:
    """Its methods run on the stream's thread. Other threads may read its attributes."""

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

    def obey(self, command: Command) -> None:
        self._report(command(self.stream))

    def drain(self, ring: Ring) -> None:
        """Recognise everything in `ring` until it is closed, and finish the last utterance."""
        self._report(self.stream.skip(ring.start - self.stream.seconds))
        self.silent_seconds = 0.0
        # The default quality would hold back some 30 ms of audio.
        resampler = soxr.ResampleStream(ring.rate, RATE, 1, quality="LQ")
        for item in ring:
            if isinstance(item, Lost):
                self._report(self.stream.skip(*item))
            elif callable(item):
                item()
            else:
                self._hear(resampler.resample_chunk(item), ring.backlog, self._partials_wanted())
                if not self.stream.speaking:
                    ring.wait_idle(IDLE_WAIT_SECONDS[self.stream.setup.schedule.preset])
        self._hear(resampler.resample_chunk(np.zeros(0, np.float32), last=True), 0.0, partials=False)
        self.obey(Stream.flush)
        self.level_db = SILENCE_DB

    def _report(self, events: list[Event]) -> None:
        for event in events:
            self._emit(event)

    def _hear(self, audio: Floats, backlog: float, partials: bool) -> None:
        if not audio.size:
            return
        seconds = audio.size / RATE
        self.level_db = decibels(audio)
        self.silent_seconds = self.silent_seconds + seconds if self.level_db <= SILENCE_DB + 1 else 0.0
        self._due = time.monotonic() - backlog - seconds
        self._report(self.stream.feed(audio, backlog + seconds, partials))
        self._due = None
