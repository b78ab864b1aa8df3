"""What the blocking and the asyncio client share."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

import msgpack
import zmq

from streamasr.addresses import default_endpoint, needs_own_key
from streamasr.errors import StreamasrError
from streamasr.keys import local_key, read_key
from streamasr.paths import user_path
from streamasr.protocol import EVENTS

CONNECT_MS = 700


def present_key(socket: zmq.Socket, endpoint: str, key: str) -> None:
    if endpoint.startswith("tcp://") and (key or needs_own_key(endpoint)):
        socket.curve_publickey, socket.curve_secretkey, socket.curve_serverkey = read_key(
            user_path(key) if key else local_key()
        )


class Connection:
    """Endpoints default to those of the user's own daemon. `timeout` is in seconds, for each command.
    `key` is a file from `streamasr keys`, for a daemon that asks for one."""

    def __init__(self, pub: str = "", control: str = "", timeout: float = 5.0, key: str = "") -> None:
        self._key = key
        self._pub, self._control, self._timeout_ms = pub, control, round(timeout * 1000)

    @property
    def control(self) -> str:
        return self._control or default_endpoint("control")

    def _subscriber[S: zmq.Socket](self, socket: S, topics: Collection[str]) -> S:
        if unknown := set(topics) - set(EVENTS):
            socket.close()
            raise StreamasrError(f"unknown topic '{min(unknown)}': the topics are {', '.join(EVENTS)}")
        return self.subscribed(socket, {*topics, "status"} if topics else {""})

    def subscribed[S: zmq.Socket](self, socket: S, prefixes: Collection[str]) -> S:
        for prefix in prefixes:
            socket.subscribe(prefix)
        return self._connected(socket, self._pub or default_endpoint("pub"))

    def _redial(self, socket: zmq.Socket) -> None:
        """A subscriber sends nothing, so TCP never tells it that the daemon's host has restarted."""
        if self._pub.startswith("tcp://"):
            with suppress(zmq.ZMQError):  # ZeroMQ forgets an endpoint that has refused its handshake.
                socket.disconnect(self._pub)
            socket.connect(self._pub)

    def _requester[S: zmq.Socket](self, socket: S) -> S:
        """With IMMEDIATE, sending waits until a daemon is at the other end. Either timeout raises zmq.Again."""
        socket.immediate, socket.sndtimeo, socket.rcvtimeo = True, CONNECT_MS, self._timeout_ms
        return self._connected(socket, self.control)

    def _connected[S: zmq.Socket](self, socket: S, endpoint: str) -> S:
        socket.linger, socket.ipv6 = 0, "[" in endpoint
        try:
            present_key(socket, endpoint, self._key)
            socket.connect(endpoint)
        except zmq.ZMQError as error:
            socket.close()
            raise StreamasrError(f"bad endpoint '{endpoint}': {error}") from error
        return socket

    def _answer(self, reply: bytes | None) -> dict[str, Any]:
        if reply is None:
            hint = ", or check --key" if self.control.startswith("tcp://") else ""
            raise StreamasrError(f"no daemon answers at {self.control}: start one with `streamasr serve`{hint}")
        answer = msgpack.unpackb(reply)
        if not answer["ok"]:
            raise StreamasrError(answer["error"])
        return answer
