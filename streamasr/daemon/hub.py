"""Admits clients' streams, all on the daemon's one model."""

import asyncio
import os
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import lru_cache, partial

from msgspec.structs import replace

from streamasr.daemon.channel import Channel, Deliver
from streamasr.daemon.publisher import Publisher
from streamasr.daemon.uploads import Uploads
from streamasr.errors import StreamasrError
from streamasr.language.vocabulary import LanguageSettings
from streamasr.nn.scheduler import Scheduler
from streamasr.protocol import LOCAL_STREAM, Event, Final, Open, Sequencer
from streamasr.recognition.listener import Listener
from streamasr.recognition.setup import Setup, build_setup
from streamasr.recognition.stream import Stream
from streamasr.recognition.transcribers import Tap
from streamasr.settings import Settings
from streamasr.text.spoken import OovCheck
from streamasr.units import RATE

IDLE_SECONDS, MAX_MESSAGE_BYTES = 60, 1 << 20
OVERLOAD_SECONDS = 3.0
"""While a live stream is this far behind, no other is admitted."""
PRIVATE = {"wake": "", "keywords": "", "lattices": "", "replacements": {}, "early_punctuation": False}
"""Settings that are meant for the daemon's own microphone."""


class Busy(StreamasrError):
    """The same request may succeed later."""


def language_code(tag: str) -> str:
    """Return the language of a tag such as de-CH or pt_BR."""
    return tag.replace("_", "-").partition("-")[0].lower()


def settings_for(request: Open, own: Settings) -> Settings:
    changes = PRIVATE | {"grammar": "", "nbest": request.nbest, "endpoint": request.endpoint or own.endpoint}
    changes |= {"language": language_code(request.language) or own.language}
    changes |= {"grammar": "grammar", "lm": ""} if request.grammar else {}
    changes |= {"wake": own.wake} if request.microphone else {}  # A tap's grammar must let that phrase pass.
    changes |= {} if request.written else dict.fromkeys(["punctuation", "capitals", "numbers", "drop_fillers"], False)
    return own.updated(changes, "the stream")


class Hub:
    """Use it from one event loop. `counts` are for metrics."""

    def __init__(self, listener: Listener, publisher: Publisher) -> None:
        self.listener, self.publisher = listener, publisher
        self.counts: Counter[str] = Counter()
        lanes = max(2, (os.cpu_count() or 1) // listener.settings.threads)
        self.scheduler = Scheduler(lanes)
        self._uploads = Uploads(self.scheduler, self.counts, threads=lanes - 1)
        self._uploading = 0
        self.channels: set[Channel] = set()
        self.requests: list[Open] = []
        self._compiling, self._compiled_for = asyncio.Lock(), listener.settings
        self._setup = lru_cache(8)(self._new_setup)

    def _new_setup(self, request: Open) -> Setup:
        settings = settings_for(request, self.listener.settings)
        return build_setup(settings, self.listener.configuration.setup.model, sent=request).without_keywords()

    async def setup(self, request: Open) -> Setup:
        await self._loaded()
        async with self._compiling:  # Compiling holds the interpreter's lock, so one at a time is enough.
            if self._compiled_for is not self.listener.settings:
                self._compiled_for = self.listener.settings
                self._setup.cache_clear()
            return await asyncio.to_thread(self._setup, replace(request, name="-", rate=RATE))

    async def oov_check(self) -> OovCheck:
        await self._loaded()
        head, settings = self.listener.configuration.setup.model.head, settings_for(Open(), self.listener.settings)
        return (await asyncio.to_thread(head.vocabulary, settings.part(LanguageSettings))).oov_reason

    async def languages(self) -> Sequence[str]:
        """Return the languages that a client may ask for."""
        await self._loaded()
        multilingual = self.listener.configuration.setup.model.head.multilingual
        return multilingual.languages if multilingual else ["en"]

    async def _loaded(self) -> None:
        while self.listener.status().state == "loading":
            await asyncio.sleep(0.1)

    def _check(self, request: Open) -> None:
        most = self.listener.settings.max_streams
        if len(self.requests) >= most:
            raise Busy(f"the daemon is at its limit of {most} streams (max_streams)")
        if any(channel.backlog > OVERLOAD_SECONDS and not channel.bulk for channel in self.channels):
            raise Busy("the daemon is behind with the streams that it has")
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
            setup = await self.setup(request)
            self.counts["opened"] += 1
            yield setup, numbered
        finally:
            self.requests.remove(request)

    @asynccontextmanager
    async def channel(self, request: Open, deliver: Deliver) -> AsyncIterator[Channel]:
        """Audio that is not yet recognised when the block ends is discarded."""
        async with self._admitted(request, deliver) as (setup, numbered):
            channel = Channel(request, setup, self.scheduler, numbered)
            self.channels.add(channel)
            try:
                yield channel
            finally:
                self.channels.remove(channel)
                self.counts["seconds"] += round(channel.heard)
                await channel.close(finish=False)

    @contextmanager
    def upload(self) -> Iterator[Uploads]:
        """Uploads are counted apart, so that they never take a live stream's place."""
        if self._uploading >= (most := self.listener.settings.max_streams):
            self.counts["refused"] += 1
            raise Busy(f"the daemon is at its limit of {most} uploads (max_streams)")
        self.counts["opened"] += 1
        self._uploading += 1
        try:
            yield self._uploads
        finally:
            self._uploading -= 1

    async def tap(self, request: Open, deliver: Deliver, opened: Callable[[], None], closed: asyncio.Future) -> None:
        """Search the microphone's frames for a client, until `closed` is done and the last final is delivered."""
        async with self._admitted(request, deliver) as (setup, numbered):
            loop = asyncio.get_running_loop()
            failed: asyncio.Future[Exception] = loop.create_future()

            def on_loop(call: Callable[..., None], argument: object) -> None:
                with suppress(RuntimeError):  # The listener outlasts the loop.
                    loop.call_soon_threadsafe(call, argument)

            emit, fail = partial(on_loop, numbered), partial(on_loop, failed.set_result)
            tap = Tap(setup, request.name, request.partials, emit, fail)
            self.listener.submit(partial(Stream.open_tap, tap=tap))
            try:
                opened()
                await asyncio.wait([closed, failed], return_when=asyncio.FIRST_COMPLETED)
            finally:
                done = self.listener.submit(partial(Stream.close_tap, tap=tap))
            await asyncio.wrap_future(done)
            if failed.done():
                raise StreamasrError(f"recognition failed: {failed.result()!r}")
