"""What the blocking and the asyncio client share."""

from collections.abc import Collection
from typing import Any, TypeVar

import msgpack
import zmq

from streamasr.addresses import default_endpoint
from streamasr.errors import StreamasrError
from streamasr.protocol import EVENTS

CONNECT_MS = 700
S = TypeVar("S", bound=zmq.Socket)


class Connection:
    """Endpoints default to those of the user's own daemon. `timeout` is in seconds, for each command."""

    def __init__(self, pub: str = "", control: str = "", timeout: float = 5.0) -> None:
        self._pub, self._control, self._timeout_ms = pub, control, round(timeout * 1000)

    @property
    def control(self) -> str:
        return self._control or default_endpoint("control")

    def _subscriber(self, socket: S, topics: Collection[str]) -> S:
        if unknown := set(topics) - set(EVENTS):
            socket.close()
            raise StreamasrError(f"unknown topic '{min(unknown)}': the topics are {', '.join(EVENTS)}")
        for topic in {*topics, "status"} if topics else {""}:
            socket.subscribe(topic)
        return self._connected(socket, self._pub or default_endpoint("pub"))

    def _requester(self, socket: S) -> S:
        """With IMMEDIATE, the socket is ready for writing only once a daemon is at the other end."""
        socket.immediate = True
        return self._connected(socket, self.control)

    def _connected(self, socket: S, endpoint: str) -> S:
        socket.linger, socket.ipv6 = 0, "[" in endpoint
        try:
            socket.connect(endpoint)
        except zmq.ZMQError as error:
            socket.close()
            raise StreamasrError(f"bad endpoint '{endpoint}': {error}") from error
        return socket

    def _answer(self, reply: bytes | None) -> dict[str, Any]:
        if reply is None:
            raise StreamasrError(f"no daemon answers at {self.control}: start one with `streamasr serve`")
        answer = msgpack.unpackb(reply)
        if not answer["ok"]:
            raise StreamasrError(answer["error"])
        return answer
