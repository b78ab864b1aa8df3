"""A client's stream inside the daemon, as the gateways see it from their event loop."""

import asyncio
import logging
import os
import sys
import threading
import time
from collections.abc import Callable

from streamasr.audio.playback import from_pcm
from streamasr.audio.ring import Ring
from streamasr.errors import StreamasrError
from streamasr.nn.scheduler import Scheduler, Stages, runner
from streamasr.protocol import Event, Open
from streamasr.recognition.stream import Stream
from streamasr.recognition.transcriber import Transcriber

RING_SECONDS, ROOM_SECONDS = 12, 10
AHEAD_SECONDS = 2.0
"""Audio that comes this much faster than it could be spoken is a file: it gets no partials, and waits its turn."""
NICENESS = 5
Deliver = Callable[[Event], None]


class Channel:
    """Recognises what is sent, on a thread of its own. `deliver` is called on the event loop."""

    def __init__(self, request: Open, stream: Stream, scheduler: Scheduler, deliver: Deliver) -> None:
        self._loop, self._deliver, self._scheduler = asyncio.get_running_loop(), deliver, scheduler
        self._ring, self._odd_byte = Ring(request.rate, 1, 0.0, RING_SECONDS), b""
        self._origin: float | None = None
        self._abandoned = False
        self.transcriber = Transcriber(stream, self._emit, lambda: request.partials and not self.bulk)
        self._ended: asyncio.Future[Exception | None] = self._loop.create_future()
        threading.Thread(target=self._recognise, name="channel", daemon=True).start()

    @property
    def bulk(self) -> bool:
        return self._origin is not None and self._ring.end > time.monotonic() - self._origin + AHEAD_SECONDS

    @property
    def backlog(self) -> float:
        return self._ring.backlog

    async def send(self, pcm: bytes) -> None:
        """Take 16-bit mono samples, waiting while the ring is full."""
        pcm, rate, now = self._odd_byte + pcm, self._ring.rate, time.monotonic()
        audio, self._odd_byte = from_pcm(pcm), pcm[len(pcm) // 2 * 2 :]
        self._origin = max(self._origin or 0, now - self._ring.end)  # A pause earns no right to hurry later.
        for at in range(0, audio.size, rate):
            while self._ring.backlog > ROOM_SECONDS and not self._ended.done():
                await asyncio.sleep(0.05)
            self._check()
            self._ring.write(audio[at : at + rate, None])

    async def drained(self, flush: bool = False) -> None:
        """Return once the events of all the audio so far have been delivered."""
        done = self._loop.create_future()

        def mark() -> None:
            self.transcriber.report(self.transcriber.stream.flush() if flush else [])
            self._loop.call_soon_threadsafe(done.set_result, None)

        self._ring.mark(mark)
        await asyncio.wait([done, self._ended], return_when=asyncio.FIRST_COMPLETED)
        self._check()

    async def close(self, finish: bool) -> None:
        """finish: recognise what is left, for a client that is still there."""
        self._abandoned |= not finish
        self._ring.close()
        await asyncio.shield(self._ended)
        if finish:
            self._check()

    def _check(self) -> None:
        if self._ended.done() and (error := self._ended.result()):
            raise StreamasrError(f"recognition failed: {error!r}")

    def _emit(self, event: Event) -> None:
        self._loop.call_soon_threadsafe(self._deliver, event)

    def _recognise(self) -> None:
        def run(stages: Stages, frames: int) -> None:
            if self._abandoned:
                raise ConnectionAbortedError
            self._scheduler.run(stages, frames, self.bulk)

        failure = None
        try:
            if sys.platform == "linux":  # There, each thread has a priority of its own.
                os.nice(NICENESS)
            runner.set(run)
            self.transcriber.drain(self._ring)
        except ConnectionAbortedError:  # Subscribers to a published stream are still owed a final.
            self.transcriber.report(self.transcriber.stream.cancel())
        except Exception as error:
            failure = error
            logging.getLogger(__name__).exception("a client's stream has failed")
        self._loop.call_soon_threadsafe(self._ended.set_result, failure)
