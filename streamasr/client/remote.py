"""A stream of one's own on a daemon."""

import time
from collections.abc import Iterator
from typing import Any, Self

import msgspec
import zmq

from streamasr.addresses import default_endpoint
from streamasr.client.blocking import new_socket
from streamasr.client.connection import Connection
from streamasr.errors import StreamasrError
from streamasr.protocol import Audio, Close, Event, Flush, Open, Progress, pack, unpack_event

SILENCE_SECONDS = 5.0
AHEAD_BYTES, MESSAGE_BYTES = 1 << 19, 1 << 16


class RemoteStream(Connection):
    """Use it from one thread. `options` are the fields of `Open`. A refusal or a lost daemon raises StreamasrError.

    >>> with RemoteStream("tcp://host:5557", key="kitchen.key", rate=16000) as stream:
    ...     events = stream.feed(pcm) + stream.close()
    """

    def __init__(self, endpoint: str = "local", /, key: str = "", **options: Any) -> None:
        super().__init__(key=key)
        try:
            self._request = msgspec.convert(options, Open)
        except msgspec.ValidationError as error:
            raise StreamasrError(f"bad options for a stream: {error}") from error
        self._endpoint = default_endpoint("streams") if endpoint == "local" else endpoint
        socket = new_socket(zmq.DEALER)
        socket.sndhwm = 0  # AHEAD_BYTES bounds the queue. At a high-water mark, sending to a dead daemon would block.
        self._socket = self._connected(socket, self._endpoint)
        self._sent, self._progress, self._news_at = 0, Progress(-1.0), time.monotonic()
        self._events: list[Event] = []
        self.languages: list[str] = []

    def __enter__(self) -> Self:
        self._socket.send(pack(self._request))
        try:
            while self._progress.heard < 0:
                self._receive(0.1)
        except StreamasrError:
            self._socket.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    @property
    def lag(self) -> float:
        """Seconds sent and not yet reported as heard."""
        return max(0.0, self._sent / 2 / self._request.rate - self._progress.heard)

    def feed(self, pcm: bytes) -> list[Event]:
        """Send 16-bit little-endian mono samples, and return the events that have come. It waits only if the
        daemon is far behind."""
        for at in range(0, len(pcm), MESSAGE_BYTES):
            while self.lag * 2 * self._request.rate > AHEAD_BYTES:
                self._receive(0.1)
            self._socket.send(pack(Audio(pcm[at : at + MESSAGE_BYTES])))
            self._sent += len(pcm[at : at + MESSAGE_BYTES])
        return self.poll()

    def poll(self, seconds: float = 0.0) -> list[Event]:
        """Return the events that have come, waiting at most so long for a message."""
        self._receive(seconds)
        events, self._events = self._events, []
        return events

    def events(self) -> Iterator[Event]:
        while not self._progress.closed:
            yield from self.poll(0.5)

    def flush(self) -> None:
        """Have the utterance finished now."""
        self._socket.send(pack(Flush()))

    def close(self) -> list[Event]:
        """Return the remaining events, once all the audio is recognised."""
        self._socket.send(pack(Close()))
        return list(self.events())

    def _receive(self, seconds: float) -> None:
        while not self._progress.closed and self._socket.poll(round(1000 * seconds)):
            seconds, self._news_at, event = 0, time.monotonic(), unpack_event(self._socket.recv_multipart())
            if isinstance(event, Progress):
                self.languages = event.languages or self.languages
                self._progress = event
            elif event:
                self._events.append(event)
        if self._progress.error:
            raise StreamasrError(f"{self._endpoint}: {self._progress.error}")
        if not self._progress.closed and time.monotonic() - self._news_at > SILENCE_SECONDS:
            raise StreamasrError(f"no daemon answers at {self._endpoint}: check its --streams, and the --key")
