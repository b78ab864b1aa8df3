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
from streamasr.nn.scheduler import Scheduler, Stages
from streamasr.protocol import Event, Open
from streamasr.recognition.feeder import Command, Feeder
from streamasr.recognition.setup import Setup
from streamasr.recognition.stream import Options, Stream

RING_SECONDS, ROOM_SECONDS = 12, 10
AHEAD_SECONDS = 2.0
"""Audio that comes this much faster than it could be spoken is a file: it gets no partials, and waits its turn."""
NICENESS = 5
Deliver = Callable[[Event], None]


def lower_priority() -> None:
    """On Linux, each thread has a priority of its own."""
    if sys.platform == "linux":
        os.nice(NICENESS)


class Channel:
    """Recognises what is sent, on a thread of its own. `deliver` is called on the event loop.

    Only that thread holds the stream, whose memory is so given back as soon as it ends.
    """

    def __init__(self, request: Open, setup: Setup, scheduler: Scheduler, deliver: Deliver) -> None:
        self._loop, self._deliver, self._scheduler = asyncio.get_running_loop(), deliver, scheduler
        self._ring, self._odd_byte = Ring(request.rate, 1, 0.0, RING_SECONDS), b""
        self._origin: float | None = None
        self.request = request
        self.fed_at = time.monotonic()
        self._abandoned = False
        self._feeder: Feeder | None = None
        self._heard = 0.0
        self._ended: asyncio.Future[str] = self._loop.create_future()
        threading.Thread(target=self._run, args=[request, setup], name="channel", daemon=True).start()

    @property
    def bulk(self) -> bool:
        return self._origin is not None and self._ring.end > time.monotonic() - self._origin + AHEAD_SECONDS

    @property
    def heard(self) -> float:
        """Seconds."""
        return feeder.stream.seconds if (feeder := self._feeder) else self._heard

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
            self.fed_at = time.monotonic()

    async def drained(self, flush: bool = False) -> None:
        """Return once the events of all the audio so far have been delivered."""
        await self.obey(Stream.flush if flush else lambda _: [])

    async def obey(self, command: Command) -> None:
        """Give the stream a command after the audio so far, and return once all their events have been delivered."""
        done = self._loop.create_future()

        def mark() -> None:
            if self._feeder:
                self._feeder.obey(command)
            self._loop.call_soon_threadsafe(done.set_result, None)

        self._ring.mark(mark)
        await asyncio.wait([done, self._ended], return_when=asyncio.FIRST_COMPLETED)
        self._check()

    async def close(self, finish: bool) -> None:
        """finish: recognise what is left, for a client that is still there."""
        self._abandoned |= not finish
        if not self._ended.done():
            self._ring.mark(self._go_on)
        self._ring.close()
        await asyncio.shield(self._ended)
        if finish:
            self._check()

    def _check(self) -> None:
        if self._ended.done() and (error := self._ended.result()):
            raise StreamasrError(f"recognition failed: {error}")

    def _emit(self, event: Event) -> None:
        self._loop.call_soon_threadsafe(self._deliver, event)

    def _go_on(self) -> None:
        if self._abandoned:
            raise ConnectionAbortedError

    def _wants_partials(self, request: Open) -> bool:
        self._go_on()  # This is asked before each block.
        return request.partials and not self.bulk

    def _run_pass(self, stages: Stages, frames: int) -> None:
        self._go_on()
        self._scheduler.run(stages, frames, self.bulk)

    def _run(self, request: Open, setup: Setup) -> None:
        failure = ""
        try:
            self._recognise(request, setup)
        except Exception as error:
            failure = repr(error)
            logging.getLogger(__name__).exception("a client's stream has failed")
        self._heard, self._feeder = self.heard, None
        self._loop.call_soon_threadsafe(self._ended.set_result, failure)

    def _recognise(self, request: Open, setup: Setup) -> None:
        lower_priority()
        stream = Stream(setup, Options(request.name, run_pass=self._run_pass))
        self._feeder = Feeder(stream, self._emit, lambda: self._wants_partials(request))
        try:
            self._feeder.drain(self._ring)
        except ConnectionAbortedError:  # Subscribers to a published stream are still owed a final.
            self._feeder.obey(Stream.cancel)
