"""Keeps a source open while it is wanted: pausing, resuming, and recovery when the device goes away."""

import time
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

from streamasr.audio.ring import Ring
from streamasr.audio.source import Source
from streamasr.errors import StreamasrError
from streamasr.protocol import Gap

RETRY_SECONDS = 0.5


class Capture:
    """Each opening of the source puts a ring in `queue`, and `end` puts None. Commands that come between
    rings go there too. Use from one thread at a time."""

    def __init__(self, source: Source, paused: bool) -> None:
        self.source, self.paused = source, paused
        self.queue: SimpleQueue[Ring | Callable[[], None] | None] = SimpleQueue()
        self.ring: Ring | None = None
        self.started = False
        self.lost_at: float | None = None
        self._next_move = 0.0
        self._last_heard = 0.0, 0.0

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

    def release(self) -> tuple[float, float]:
        """Release a paused source at once. Return where the last ring's audio began and ended."""
        self._close()
        return self._last_heard

    def mark(self, command: Callable[[], None]) -> None:
        """Have the reader meet `command` after all the audio so far."""
        (self.ring.mark if self.ring else self.queue.put)(command)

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
        self.queue.put(None)

    def _open(self) -> None:
        self.ring = self.source.open()
        self.queue.put(self.ring)

    def _close(self) -> None:
        self.source.close()
        if self.ring:
            self._last_heard = self.ring.start, self.ring.end
        self.ring = None
