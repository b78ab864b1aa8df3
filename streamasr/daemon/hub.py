"""Admits clients' streams, all on the daemon's one model."""

import asyncio
import os
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import lru_cache

import numpy as np
from msgspec.structs import replace

from streamasr.daemon.channel import Channel, Deliver
from streamasr.daemon.publisher import Publisher
from streamasr.errors import StreamasrError
from streamasr.nn.scheduler import Scheduler
from streamasr.protocol import LOCAL_STREAM, Event, Final, Open, Sequencer
from streamasr.recognition.listener import Listener
from streamasr.recognition.setup import Setup, build_setup
from streamasr.recognition.stream import Stream
from streamasr.recognition.timeline import SharedScorer, Timeline
from streamasr.settings import Settings
from streamasr.units import RATE

IDLE_SECONDS, MAX_MESSAGE_BYTES = 60, 1 << 20
OVERLOAD_SECONDS = 3.0
"""While a live stream is this far behind, no other is admitted."""
PRIVATE = {"wake": "", "keywords": "", "lattices": "", "replacements": {}, "early_punctuation": False}
"""Settings that are meant for the daemon's own microphone."""


def settings_for(request: Open, own: Settings) -> Settings:
    changes = PRIVATE | {"grammar": "", "nbest": request.nbest, "endpoint": request.endpoint or own.endpoint}
    changes |= {"grammar": "grammar", "lm": ""} if request.grammar else {}
    changes |= {} if request.written else dict.fromkeys(["punctuation", "capitals", "numbers", "drop_fillers"], False)
    return own.updated(changes, "the stream")


class Hub:
    """Use it from one event loop. `counts` are for metrics."""

    def __init__(self, listener: Listener, publisher: Publisher) -> None:
        self.listener, self.publisher = listener, publisher
        self.scheduler = Scheduler(lanes=max(2, (os.cpu_count() or 1) // listener.settings.threads))
        self.channels: set[Channel] = set()
        self.counts: Counter[str] = Counter()
        self.requests: list[Open] = []
        self._compiling, self._compiled_for = asyncio.Lock(), listener.settings
        self._setup = lru_cache(8)(self._new_setup)

    def _new_setup(self, request: Open) -> Setup:
        settings = settings_for(request, self.listener.settings)
        return build_setup(settings, self.listener.transcriber.stream.model, sent=request)

    def _check(self, request: Open) -> None:
        most = self.listener.settings.max_streams
        if len(self.requests) >= most:
            raise StreamasrError(f"the daemon is at its limit of {most} streams (max_streams)")
        if any(channel.backlog > OVERLOAD_SECONDS and not channel.bulk for channel in self.channels):
            raise StreamasrError("the daemon is behind with the streams that it has")
        if request.publish and request.name in [
            LOCAL_STREAM,
            *(other.name for other in self.requests if other.publish),
        ]:
            raise StreamasrError("a stream of that name is being published already")

    @asynccontextmanager
    async def _admitted(self, request: Open, deliver: Deliver) -> AsyncIterator[tuple[Setup, Deliver]]:
        try:
            self._check(request)
        except StreamasrError:
            self.counts["refused"] += 1
            raise
        sequencer = Sequencer()

        def numbered(event: Event) -> None:
            event = replace(event, stream=request.name)
            self.counts["finals"] += isinstance(event, Final)
            deliver(sequencer.stamp(event))
            if request.publish:
                self.publisher.publish(event)

        self.requests.append(request)
        try:
            while self.listener.status().state == "loading":
                await asyncio.sleep(0.1)
            async with self._compiling:  # Compiling holds the interpreter's lock, so one at a time is enough.
                if self._compiled_for is not self.listener.settings:
                    self._compiled_for = self.listener.settings
                    self._setup.cache_clear()
                setup = await asyncio.to_thread(self._setup, replace(request, name="-", rate=RATE))
            self.counts["opened"] += 1
            yield setup, numbered
        finally:
            self.requests.remove(request)

    @asynccontextmanager
    async def channel(self, request: Open, deliver: Deliver) -> AsyncIterator[Channel]:
        """Audio that is not yet recognised when the block ends is discarded."""
        async with self._admitted(request, deliver) as (setup, numbered):
            stream = Stream(self.listener.transcriber.stream.model, setup, True, request.name)
            channel = Channel(request, stream, self.scheduler, numbered)
            self.channels.add(channel)
            try:
                yield channel
            finally:
                self.channels.remove(channel)
                self.counts["seconds"] += round(stream.seconds)
                await channel.close(finish=False)

    @asynccontextmanager
    async def tap(self, request: Open, deliver: Deliver) -> AsyncIterator[Stream]:
        """A further stream on the daemon's microphone, which searches the scores that are made for that."""
        async with self._admitted(request, deliver) as (setup, numbered):
            transcriber = self.listener.transcriber
            main = transcriber.stream
            timeline = main.timeline or Timeline(main.model.traits, await asyncio.to_thread(silent_frame, main))
            main.timeline = main.timeline or timeline
            tap = Stream(main.model, setup, True, request.name, SharedScorer(main.timeline, main.score_until))
            tap.partials = request.partials
            loop = asyncio.get_running_loop()

            def emit(event: Event) -> None:
                loop.call_soon_threadsafe(numbered, event)

            transcriber.taps = transcriber.taps | {tap: emit}
            try:
                yield tap
            finally:
                transcriber.taps = {other: emit for other, emit in transcriber.taps.items() if other is not tap}
                main.timeline = main.timeline if transcriber.taps else None


def silent_frame(stream: Stream) -> np.ndarray:
    """Return the model's scores for the quiet after a click."""
    scorer, audio = stream.model.scorer(), np.random.default_rng(0).normal(0, 1e-4, RATE).astype(np.float32)
    audio[: RATE // 10] *= 1000
    scorer.push(audio)
    return scorer.close(RATE).values[-2]
