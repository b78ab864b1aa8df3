"""Clients' streams over ZeroMQ. docs/serving.md specifies the messages."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import zmq.asyncio

from streamasr.daemon.hub import IDLE_SECONDS, Hub
from streamasr.daemon.sockets import receive
from streamasr.errors import StreamasrError
from streamasr.protocol import Audio, Close, Event, Flush, Open, Progress, pack, unpack_command

MAX_QUEUED_BYTES, MESSAGE_BYTES = 4 << 20, 200
"""What a client may send beyond what has been heard, and what any message counts for at least."""
PROGRESS_SECONDS = 0.5
Message = Open | Audio | Flush | Close


def parse_message(frames: list[bytes]) -> Message:
    return unpack_command(frames, Message, "message")


def weight(message: Message) -> int:
    return MESSAGE_BYTES + (len(message.pcm) if isinstance(message, Audio) else 0)


class Peer:
    """One client's stream. `send` returns whether the client is still there, and still reading."""

    def __init__(self, hub: Hub, request: Open, send: Callable[[Event], bool]) -> None:
        self._hub, self._request, self._send = hub, request, send
        self._inbox, self._queued = asyncio.Queue[Message](), 0
        self._heard: Callable[[], float] = lambda: -1.0
        self._error = "the daemon is stopping"
        self._closed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.task = asyncio.create_task(self._serve())

    def take(self, message: Message) -> None:
        self._queued += weight(message)
        if self._queued > MAX_QUEUED_BYTES:
            raise StreamasrError(f"more than {MAX_QUEUED_BYTES >> 20} MB were sent beyond what has been heard")
        if isinstance(message, Open) or (self._request.microphone and not isinstance(message, Close)):
            raise StreamasrError("this stream is open already, or takes no audio")
        self._inbox.put_nowait(message)
        if isinstance(message, Close) and not self._closed.done():
            self._closed.set_result(None)

    def fail(self, error: str) -> None:
        if not self.task.cancelling():
            self._error = error
            self.task.cancel()

    def report(self, languages: Sequence[str] = ()) -> None:
        self._deliver(Progress(self._heard(), languages=[*languages], stream=self._request.name, time=time.time()))

    def _opened(self, heard: Callable[[], float], languages: Sequence[str]) -> None:
        self._heard = heard
        self.report(languages)

    def _deliver(self, event: Event) -> None:
        if not self._send(event):
            self.fail("the client does not read its events")

    def farewell(self) -> Progress:
        error = self._error if self.task.cancelled() else self.task.exception() or ""
        return Progress(self._heard(), True, str(error), stream=self._request.name, time=time.time())

    async def _serve(self) -> None:
        languages = await self._hub.languages()
        if self._request.microphone:
            opened = partial(self._opened, lambda: self._hub.listener.seconds, languages)
            await self._hub.tap(self._request, self._deliver, opened, self._closed)
            return
        async with self._hub.channel(self._request, self._deliver) as channel:
            self._opened(lambda: channel.heard, languages)
            while not isinstance(message := await self._next(), Close):
                await (channel.send(message.pcm) if isinstance(message, Audio) else channel.drained(flush=True))
                self._queued -= weight(message)
            await channel.close(finish=True)

    async def _next(self) -> Message:
        try:
            async with asyncio.timeout(IDLE_SECONDS):
                return await self._inbox.get()
        except TimeoutError:
            raise StreamasrError(f"nothing was sent for {IDLE_SECONDS} s") from None


class Router:
    """private: only the user can reach the socket, so its clients may listen to the microphone."""

    def __init__(self, hub: Hub, socket: zmq.Socket, private: bool) -> None:
        socket.router_mandatory = True
        self._hub, self._socket, self._private = hub, zmq.asyncio.Socket.from_socket(socket), private
        self._blocking = socket
        self._peers: dict[bytes, Peer] = {}

    async def serve(self) -> None:
        try:
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(PROGRESS_SECONDS):
                        await self._receive()
                for peer in self._peers.values():
                    peer.report()  # Sending is also the only way to learn that a client has gone.
        finally:
            for peer in self._peers.values():
                peer.task.cancel()
            await asyncio.gather(*(peer.task for peer in self._peers.values()), return_exceptions=True)

    async def _receive(self) -> None:
        while True:
            await self._socket.poll()  # Unlike a receive, this loses nothing if it is cancelled.
            identity, *frames = receive(self._blocking)
            try:
                self._take(identity, parse_message(frames))
            except StreamasrError as error:
                if identity in self._peers:
                    self._peers[identity].fail(str(error))
                else:
                    self._send(identity, Progress(0.0, True, str(error)))
            await asyncio.sleep(0)

    def _take(self, identity: bytes, message: Message) -> None:
        if identity in self._peers:
            self._peers[identity].take(message)
        elif isinstance(message, Open):
            if message.microphone and not self._private:
                raise StreamasrError("the microphone is offered only on a local endpoint")
            peer = self._peers[identity] = Peer(self._hub, message, lambda event: self._send(identity, event))
            peer.task.add_done_callback(lambda _: self._send(identity, self._peers.pop(identity).farewell()))
        else:
            raise StreamasrError("no stream is open: send 'open' first")

    def _send(self, identity: bytes, event: Event) -> bool:
        try:
            self._socket.send_multipart([identity, event.topic.encode(), pack(event)], zmq.NOBLOCK).result()  # type: ignore[attr-defined]
        except zmq.ZMQError:
            return False
        return True
