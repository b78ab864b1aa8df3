"""Speech-to-text for Home Assistant and other Wyoming clients. It offers nothing of the microphone or of control."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import msgspec
from wyoming import asr, audio, error, info, ping
from wyoming.event import Event, Eventable, async_read_event, async_write_event

from streamasr import protocol
from streamasr.daemon.gateways.pcm import Converter, Format
from streamasr.daemon.hub import IDLE_SECONDS, MAX_MESSAGE_BYTES, Hub, language_code
from streamasr.errors import StreamasrError
from streamasr.text.continued import join_continued
from streamasr.units import RATE

MAX_FINALS = 10_000


class LimitedReader:
    """The package would read a part of any length that a header names."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader, self.readline = reader, reader.readline

    async def readexactly(self, count: int) -> bytes:
        if count > MAX_MESSAGE_BYTES:
            raise StreamasrError(f"a message is over the limit of {MAX_MESSAGE_BYTES >> 20} MB")
        return await self._reader.readexactly(count)


def description(model: str, languages: Sequence[str]) -> info.Info:
    ours, number = info.Attribution("streamasr", ""), version("streamasr")
    models = [info.AsrModel(Path(model).name, ours, True, None, number, [*languages])]
    about = "Real-time speech recognition on a plain CPU"
    return info.Info(
        [info.AsrProgram("streamasr", ours, True, about, number, models, supports_transcript_streaming=True)]
    )


def format_of(event: Event) -> Format:
    try:
        return msgspec.convert(event.data, Format, strict=False)
    except msgspec.ValidationError as problem:
        raise StreamasrError(f"a bad audio format: {problem}") from problem


class Conversation:
    def __init__(self, hub: Hub, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._hub, self._reader, self._writer = hub, LimitedReader(reader), writer

    async def serve(self) -> None:
        with suppress(OSError, asyncio.IncompleteReadError):
            try:
                await self._converse()
            except StreamasrError as problem:
                await self._say(error.Error(str(problem), "refused"))
            except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as problem:
                await self._say(error.Error(f"a bad event: {problem!r}", "bad-event"))

    async def _hear(self) -> Event:
        async with asyncio.timeout(IDLE_SECONDS):
            while (event := await async_read_event(self._reader)) and ping.Ping.is_type(event.type):  # type: ignore[arg-type]
                await self._say(ping.Pong(ping.Ping.from_event(event).text))
        if not event:
            raise ConnectionError
        await asyncio.sleep(0)
        return event

    async def _say(self, message: Eventable) -> None:
        if self._writer.is_closing():
            raise ConnectionError
        async with asyncio.timeout(IDLE_SECONDS):
            await async_write_event(message.event(), self._writer)

    async def _converse(self) -> None:
        asked = asr.Transcribe()
        while event := await self._hear():
            if info.Describe.is_type(event.type):
                await self._say(description(self._hub.listener.settings.model, await self._hub.languages()))
            elif asr.Transcribe.is_type(event.type):
                asked = asr.Transcribe.from_event(event)
            elif audio.AudioStart.is_type(event.type) or audio.AudioChunk.is_type(event.type):
                await self._transcribe(asked, event)
                asked = asr.Transcribe()

    async def _transcribe(self, asked: asr.Transcribe, event: Event) -> None:
        """Each utterance is a chunk as soon as it ends. The transcript then joins them."""
        finals, told, converter = list[protocol.Final](), 0, Converter(format_of(event))

        def deliver(found: protocol.Event) -> None:
            if isinstance(found, protocol.Final) and found.text:
                finals.append(found)

        language = language_code(asked.language or "")
        language = language if language in await self._hub.languages() else ""
        async with self._hub.channel(protocol.Open(rate=RATE, language=language, partials=False), deliver) as channel:
            await self._say(asr.TranscriptStart(asked.context, language or None))
            while True:
                if audio.AudioChunk.is_type(event.type):
                    await channel.send(converter.convert(event.payload or b"", format_of(event)))
                if over := audio.AudioStop.is_type(event.type) or len(finals) > MAX_FINALS:
                    await channel.send(converter.finish())
                    await channel.close(finish=True)
                for final in finals[told:]:
                    await self._say(asr.TranscriptChunk(" " * bool(told) + final.text))
                    told += 1
                if over:
                    break
                event = await self._hear()
        text = " ".join(final.text for final in join_continued(finals) if final.text)
        await self._say(asr.Transcript(text, asked.context, (finals and finals[-1].language) or language or "en"))
        await self._say(asr.TranscriptStop())
