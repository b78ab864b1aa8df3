"""The client for asyncio programs."""

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import zmq.asyncio

from streamasr.client.connection import Connection
from streamasr.client.follower import SILENCE_MS, Follower
from streamasr.errors import StreamasrError
from streamasr.protocol import Event, pack, unpack_event


class AsyncClient(Connection):
    """Like `Client`, with `await` and `async for`."""

    async def command(self, cmd: str, **fields: Any) -> dict[str, Any]:
        with self._requester(zmq.asyncio.Context.instance().socket(zmq.REQ)) as socket, suppress(zmq.Again):
            await socket.send(pack({"cmd": cmd, **fields}))
            return self._answer(await socket.recv())
        return self._answer(None)

    async def events(self, *topics: str, replay: bool = False) -> AsyncIterator[Event]:
        follower = Follower(topics, replay)
        with self._subscriber(zmq.asyncio.Context.instance().socket(zmq.SUB), topics) as socket:
            while True:
                if await socket.poll(SILENCE_MS):
                    event, answer = unpack_event(await socket.recv_multipart()), None
                    if request := follower.missing(event):
                        with suppress(StreamasrError):
                            answer = await self.command("history", **request)
                    events = follower.deliver(event, answer)
                else:
                    self._redial(socket)
                    events = follower.silence()
                for event in events:
                    yield event
