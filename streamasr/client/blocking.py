"""The client for programs without an event loop."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import zmq

from streamasr.client.connection import Connection
from streamasr.client.follower import SILENCE_MS, Follower
from streamasr.errors import StreamasrError
from streamasr.protocol import Event, pack, unpack_event


def new_socket(kind: int) -> zmq.Socket:
    return zmq.Context.instance().socket(kind)


class Client(Connection):
    """Any thread may call it.

    >>> for final in Client().events("final"):
    ...     print(final.text)
    """

    def command(self, cmd: str, **fields: Any) -> dict[str, Any]:
        """Return the daemon's answer. A refusal, or no answer, raises StreamasrError."""
        with self._requester(new_socket(zmq.REQ)) as socket, suppress(zmq.Again):
            socket.send(pack({"cmd": cmd, **fields}))
            return self._answer(socket.recv())
        return self._answer(None)

    def events(self, *topics: str, replay: bool = False) -> Iterator[Event]:
        """Yield the events on `topics`, or on all, for ever. With `replay`, finals start from history."""
        follower = Follower(topics, replay)
        with self._subscriber(new_socket(zmq.SUB), topics) as socket:
            while True:
                if not socket.poll(SILENCE_MS):
                    self._redial(socket)
                    yield from follower.silence()
                    continue
                event, answer = unpack_event(socket.recv_multipart()), None
                if request := follower.missing(event):
                    with suppress(StreamasrError):
                        answer = self.command("history", **request)
                yield from follower.deliver(event, answer)
