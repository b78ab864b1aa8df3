"""/v1/realtime: a transcription session over a WebSocket."""

import asyncio
from contextlib import suppress
from functools import partial
from http import HTTPStatus

import msgspec
from aiohttp import WSCloseCode, WSMsgType, web
from msgspec.structs import replace

from streamasr.daemon.channel import Channel
from streamasr.daemon.gateways.handshake import accept
from streamasr.daemon.gateways.openai.errors import Refusal, refusal_for
from streamasr.daemon.gateways.openai.hints import request_for
from streamasr.daemon.gateways.openai.items import Items, new_id
from streamasr.daemon.gateways.openai.results import Json
from streamasr.daemon.gateways.openai.session import ClientEvent, ServerVad, Session, decoded
from streamasr.daemon.gateways.pcm import Converter, Format
from streamasr.daemon.hub import IDLE_SECONDS, Hub
from streamasr.errors import StreamasrError
from streamasr.protocol import Event, Open
from streamasr.recognition.stream import Stream
from streamasr.units import RATE

MAX_EVENT_BYTES = 21 << 20
"""Room for OpenAI's limit, 15 MB of audio, in base64. As much again may wait to be handled."""
LEAST_EVENT_BYTES, PIECE_BYTES = 200, 48_000
SHORTEST_ENDPOINT_MS = 100


class Connection:
    """Reading goes on while events are handled, so that pings are answered and a client's leaving is noticed."""

    def __init__(self, hub: Hub, session: Session) -> None:
        self._hub, self._id = hub, new_id("sess")
        self._inbox, self._outbox = asyncio.Queue[str | bytes](), asyncio.Queue[Json]()
        self._queued, self._clearing = 0, False
        self._converter, self._uncommitted = Converter(Format(RATE)), False
        self._items = Items(self._send, session, hub.listener.settings.endpoint / 1000)

    def deliver(self, event: Event) -> None:
        """Clearing ends the utterance and the turn, and must make no item of them."""
        if not self._clearing:
            self._items.take(event)

    async def run(self, socket: web.WebSocketResponse, channel: Channel) -> None:
        await self._hold_until_commit(channel)
        self._send_session("session.created")
        tasks = [asyncio.create_task(work) for work in (self._read(socket), self._handle(channel), self._write(socket))]
        try:
            for task in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
                task.result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _read(self, socket: web.WebSocketResponse) -> None:
        while (message := await socket.receive()).type in (WSMsgType.TEXT, WSMsgType.BINARY):
            self._inbox.put_nowait(message.data)
            self._queued += LEAST_EVENT_BYTES + len(message.data)
            await asyncio.sleep(0)
            while self._queued > MAX_EVENT_BYTES:
                await asyncio.sleep(0.05)

    async def _write(self, socket: web.WebSocketResponse) -> None:
        while True:
            await write(socket, await self._outbox.get())
            self._outbox.task_done()

    async def _handle(self, channel: Channel) -> None:
        """A bad event gets an error, and the session goes on as it was."""
        while True:
            data, event = await self._inbox.get(), ClientEvent()
            try:
                await self._obey(event := decoded(data, ClientEvent), channel)
            except Refusal as refusal:
                self._send("error", {"error": refusal.fields() | {"event_id": event.event_id}})
            self._queued -= LEAST_EVENT_BYTES + len(data)
            await self._outbox.join()
            await asyncio.sleep(0)

    async def _obey(self, event: ClientEvent, channel: Channel) -> None:
        match event.type:
            case "session.update":
                await self._update(self._items.session.updated(event.changes()), channel)
            case "input_audio_buffer.append":
                await self._append(event.samples(), channel)
            case "input_audio_buffer.commit":
                await self._commit(channel)
            case "input_audio_buffer.clear":
                await self._clear(channel)
            case other:
                known = "session.update, and input_audio_buffer.append, .commit and .clear"
                raise Refusal(f"a transcription session takes {known}; not '{other}'", "type", "invalid_value")

    async def _update(self, session: Session, channel: Channel) -> None:
        detection = session.audio.input.turn_detection
        request = await request_for(self._hub, session.transcription)
        if isinstance(detection, ServerVad) and detection.silence_duration_ms is not None:
            request = replace(request, endpoint=max(SHORTEST_ENDPOINT_MS, detection.silence_duration_ms))
        try:
            setup = await self._hub.setup(request)
        except StreamasrError as error:
            raise Refusal(str(error), "session") from error
        await channel.obey(partial(Stream.configure, setup=setup))
        self._items.session = session
        self._items.endpoint = (request.endpoint or self._hub.listener.settings.endpoint) / 1000
        await self._hold_until_commit(channel)
        self._send_session("session.updated")

    async def _hold_until_commit(self, channel: Channel) -> None:
        """With no turn detection, as in push-to-talk, the model hears both sides of a pause together."""
        await channel.obey(partial(Stream.hold, held=self._items.session.audio.input.turn_detection is None))

    async def _append(self, audio: bytes, channel: Channel) -> None:
        self._uncommitted |= bool(audio)
        for at in range(0, len(audio), PIECE_BYTES):
            linear = self._items.session.audio.input.format.linear(audio[at : at + PIECE_BYTES])
            await self._feed(self._converter.convert(*linear), channel)

    async def _feed(self, pcm: bytes, channel: Channel) -> None:
        self._items.appended += len(pcm) / 2 / RATE
        await channel.send(pcm)

    async def _end_buffer(self, channel: Channel) -> None:
        await self._feed(self._converter.finish(), channel)
        self._converter, self._uncommitted = Converter(Format(RATE)), False
        await channel.drained()

    async def _clear(self, channel: Channel) -> None:
        await self._end_buffer(channel)
        self._clearing = True
        await channel.obey(Stream.cancel)
        self._clearing = False
        self._items.clear(self._items.appended)
        self._send("input_audio_buffer.cleared", {})

    async def _commit(self, channel: Channel) -> None:
        """The flush may itself end an item, by turn detection. The commit then makes no other."""
        if not self._uncommitted:
            raise Refusal("the audio buffer is empty", code="input_audio_buffer_commit_empty")
        await self._end_buffer(channel)
        last_id = self._items.last_id
        await channel.drained(flush=True)
        if self._items.last_id == last_id:
            self._items.commit(self._items.appended)

    def _send_session(self, kind: str) -> None:
        fields = msgspec.to_builtins(self._items.session)
        self._send(kind, {"session": {"id": self._id, "object": "realtime.transcription_session", **fields}})

    def _send(self, kind: str, fields: Json) -> None:
        self._outbox.put_nowait(server_event(kind, fields))


def server_event(kind: str, fields: Json) -> Json:
    return {"type": kind, "event_id": new_id("event"), **fields}


async def write(socket: web.WebSocketResponse, event: Json) -> None:
    async with asyncio.timeout(IDLE_SECONDS):
        await socket.send_str(msgspec.json.encode(event).decode())


async def serve(hub: Hub, request: web.Request) -> web.WebSocketResponse:
    """A session lasts while its client answers pings, since a muted one sends no audio."""
    model = {"audio": {"input": {"transcription": {"model": request.query.get("model")}}}}
    connection = Connection(hub, Session().updated(model))
    async with hub.channel(Open(), connection.deliver) as channel:
        socket = await accept(request, heartbeat=IDLE_SECONDS, max_msg_size=MAX_EVENT_BYTES)
        try:
            await connection.run(socket, channel)
        except ConnectionError, TimeoutError:
            await socket.close(code=WSCloseCode.GOING_AWAY, drain=False)
        except Exception as error:
            failure = Refusal(str(refusal_for(error)), status=HTTPStatus.INTERNAL_SERVER_ERROR)
            with suppress(ConnectionError, TimeoutError):
                await write(socket, server_event("error", {"error": failure.fields()}))
            await socket.close(code=WSCloseCode.INTERNAL_ERROR)
    return socket
