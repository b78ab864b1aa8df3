"""POST /v1/audio/transcriptions: a file's text, all at once or as server-sent events."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator

import msgspec
from aiohttp import web

from streamasr.daemon.gateways.openai import results
from streamasr.daemon.gateways.openai.errors import Refusal, refusal_for
from streamasr.daemon.gateways.openai.form import Form, read_form
from streamasr.daemon.gateways.openai.hints import request_for
from streamasr.daemon.gateways.openai.results import Json
from streamasr.daemon.hub import IDLE_SECONDS, Hub
from streamasr.daemon.uploads import Step
from streamasr.errors import StreamasrError
from streamasr.protocol import Final
from streamasr.recognition.setup import Setup
from streamasr.text.continued import join_continued, text_of
from streamasr.text.formats.subtitles import subtitles


class Transcript:
    """A segment is a final, joined with those that continue it. language: what is reported if no final names one."""

    def __init__(self, form: Form, language: str) -> None:
        self.warnings: list[str] = []
        self._form, self._language = form, language
        self._segments: list[Final] = []
        self._seconds, self._told = 0.0, 0

    def add(self, step: Step) -> None:
        self._segments[-1:] = join_continued(self._segments[-1:] + [final for final in step.finals if final.text])
        self._seconds = step.heard

    def news(self, ended: bool) -> list[Json]:
        """Return the events not yet told. Until the file has `ended`, its last segment may still be continued."""
        events: list[Json] = []
        while self._told < len(self._segments) - (not ended):
            final = self._segments[self._told]
            delta = {"type": "transcript.text.delta", "delta": " " * bool(self._told) + final.text}
            if self._form.response_format == "diarized_json":
                segment = results.speaker_segment(self._told, final)
                events += delta | {"segment_id": segment["id"]}, segment
            else:
                events.append(delta | self._logprobs([final]))
            self._told += 1
        return [*events, {"type": "transcript.text.done", **self._plain()}] if ended else events

    def body(self) -> str | Json:
        match form := self._form.response_format:
            case "text":
                return f"{self._text()}\n"
            case "srt" | "vtt":
                return "".join(f"{block}\n" for block in subtitles(self._segments, vtt=form == "vtt"))
            case "json":
                return self._plain() | {"usage": results.usage(self._seconds)}
        whole = {"task": "transcribe", "duration": round(self._seconds, 3), "usage": results.usage(self._seconds)}
        return self._plain() | whole | (self._verbose() if form == "verbose_json" else self._diarized())

    def _text(self) -> str:
        return text_of(final.text for final in self._segments)

    def _logprobs(self, finals: list[Final]) -> Json:
        words = (word for final in finals for word in final.words)
        return {"logprobs": results.logprobs(words)} if self._form.include else {}

    def _languages(self) -> list[str]:
        """Return the most spoken first."""
        counts = Counter(final.language or self._language for final in self._segments for _ in final.words)
        return [language for language, _ in counts.most_common()]

    def _plain(self) -> Json:
        fields = {"text": self._text(), "languages": results.languages(self._languages())}
        return fields | self._logprobs(self._segments) | ({"warnings": self.warnings} if self.warnings else {})

    def _verbose(self) -> Json:
        fields: Json = {"language": [*self._languages(), self._language][0]}
        if "segment" in self._form.timestamp_granularities:
            fields["segments"] = [results.segment(*numbered) for numbered in enumerate(self._segments)]
        if "word" in self._form.timestamp_granularities:
            fields["words"] = [word for final in self._segments for word in results.timed_words(final)]
        return fields

    def _diarized(self) -> Json:
        return {"segments": [results.speaker_segment(*numbered) for numbered in enumerate(self._segments)]}


async def while_wanted(steps: AsyncIterator[Step], request: web.Request) -> AsyncIterator[Step]:
    try:
        async for step in steps:
            if not request.transport:
                raise ConnectionResetError
            yield step
    except StreamasrError as error:
        raise Refusal(str(error), "file", "invalid_value") from error


async def respond(transcript: Transcript, steps: AsyncIterator[Step]) -> web.Response:
    async for step in steps:
        transcript.add(step)
    body = await asyncio.to_thread(transcript.body)
    if isinstance(body, str):
        return web.Response(text=body)
    return web.Response(body=msgspec.json.encode(body), content_type="application/json")


async def stream(request: web.Request, transcript: Transcript, steps: AsyncIterator[Step]) -> web.StreamResponse:
    """The response begins after the first block, so that a file that is no audio gets an error's status."""
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "Cache-Control": "no-store"})

    async def send(events: list[Json]) -> None:
        for event in events:
            try:
                await asyncio.wait_for(response.write(b"data: %s\n\n" % msgspec.json.encode(event)), IDLE_SECONDS)
            except TimeoutError as error:
                raise ConnectionAbortedError from error

    transcript.add(await anext(steps))
    await response.prepare(request)
    try:
        async for step in steps:
            transcript.add(step)
            await send(transcript.news(ended=False))
        await send(transcript.news(ended=True))
    except ConnectionError:
        raise
    except Exception as error:
        await send([{"type": "error", "error": refusal_for(error).fields()}])
    await response.write_eof(b"data: [DONE]\n\n")
    return response


def labelling(setup: Setup, form: Form) -> Setup:
    """Labels hold every segment back until the end, so a format with no place for them goes without."""
    if form.response_format == "diarized_json" and setup.speakers == "off" and setup.model.head.projection:
        return setup._replace(speakers="auto")
    return setup if form.response_format in ("diarized_json", "srt", "vtt") else setup._replace(speakers="off")


async def serve(hub: Hub, request: web.Request) -> web.StreamResponse:
    with hub.upload() as uploads:
        form, file = await read_form(request.headers, request.content)
        setup = labelling(await hub.setup(await request_for(hub, form)), form)
        transcript = Transcript(form, setup.language or "en")
        steps = while_wanted(uploads.transcribe(file, setup, transcript.warnings.append), request)
        return await (stream(request, transcript, steps) if form.stream else respond(transcript, steps))
