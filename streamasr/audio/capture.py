"""Keeps a source open while it is wanted: pausing, resuming, and recovery when the device goes away."""

import time
from contextlib import suppress
from queue import SimpleQueue

from streamasr.audio.ring import Mark, Ring
from streamasr.audio.source import Source
from streamasr.errors import StreamasrError
from streamasr.protocol import Gap

RETRY_SECONDS = 0.5


class Capture:
    """Each opening of the source puts a ring in `rings`, and `end` puts None. Use from one thread at a time."""

    def __init__(self, source: Source, paused: bool) -> None:
        self.source, self.paused = source, paused
        self.rings: SimpleQueue[Ring | None] = SimpleQueue()
        self.ring: Ring | None = None
        self.started = False
        self.lost_at: float | None = None
        self._next_move = 0.0

    def start(self) -> None:
        self.started = True
        if not self.paused:
            self.resume()

    def resume(self) -> None:
        """Return once audio flows."""
        if self.started and not self.ring and self.lost_at is None:
            self._open()
        self.paused = False

    def pause(self, linger: float) -> None:
        """Release the source after `linger` more seconds."""
        if not self.paused:
            self.paused, self._next_move = True, time.monotonic() + linger

    def mark(self, mark: Mark) -> bool:
        if self.ring:
            self.ring.mark(mark)
        return self.ring is not None

    def tend(self) -> Gap | None:
        """Call often. Returns the gap once a lost device is back, or no longer wanted."""
        due = time.monotonic() >= self._next_move
        if self.paused and due:
            self._close()
        elif self.ring and self.source.stalled:
            self.lost_at = self.ring.end
            self._close()
        elif self.lost_at is not None and due and not self.paused:
            self._next_move = time.monotonic() + RETRY_SECONDS
            with suppress(StreamasrError):
                self._open()
        if self.lost_at is None or not (self.ring or self.paused):
            return None
        start, self.lost_at = self.lost_at, None
        return Gap(start, self.ring.start if self.ring else time.time() - self.source.origin, "no_device")

    def end(self) -> None:
        self._close()
        self.started = False
        self.rings.put(None)

    def _open(self) -> None:
        self.ring = self.source.open()
        self.rings.put(self.ring)

    def _close(self) -> None:
        self.source.close()
        self.ring = None
