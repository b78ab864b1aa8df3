"""Sends a page what the daemon publishes, as JSON over a WebSocket."""

import asyncio
import re
import time
from contextlib import suppress
from math import inf
from typing import Any

import msgspec
from aiohttp import web
from msgspec.structs import replace

from streamasr.daemon.channel import Channel
from streamasr.daemon.gateways.handshake import accept
from streamasr.daemon.hub import Hub
from streamasr.protocol import LOCAL_STREAM, Event, Final, Gap, Partial, Status

QUEUED_EVENTS, SEND_SECONDS = 200, 10
"""A page that falls further behind is dropped. It comes back, and catches up from history."""
BEHIND_SECONDS, NO_AUDIO_SECONDS = 2.0, 1.5


def channel_state(channel: Channel) -> str:
    if channel.backlog > BEHIND_SECONDS:
        return "behind"
    return "no_audio" if time.monotonic() - channel.fed_at > NO_AUDIO_SECONDS else "listening"


def stream_states(hub: Hub, status: Status) -> list[tuple[str, str]]:
    """Return the name and state of each stream that is published now."""
    own = "behind" if status.state == "listening" and status.lag_ms > 1000 * BEHIND_SECONDS else status.state
    settings = hub.listener.settings
    states = [(LOCAL_STREAM, own)] if settings.microphone or settings.input else []
    channels = {one.request.name: channel_state(one) for one in hub.channels if one.request.publish}
    for request in hub.requests:
        if request.publish:
            states.append((request.name, own if request.microphone else channels.get(request.name, "loading")))
    return states


def message(hub: Hub, event: Event) -> str:
    fields: dict[str, Any] = msgspec.to_builtins(event)
    if isinstance(event, Status):
        fields |= {"streams": stream_states(hub, event), "forgotten": hub.publisher.forgotten_at}
    return msgspec.json.encode(fields).decode()


def opening(hub: Hub, since: float) -> list[Event]:
    """Return the finals in history after a Unix time, then a status, which tells the page that it has caught up."""
    publisher = hub.publisher
    status = replace(hub.listener.status(), run=publisher.run, time=time.time(), finals=publisher.finals(LOCAL_STREAM))
    return [*publisher.finals_after(since), status]


async def serve(hub: Hub, request: web.Request) -> web.StreamResponse:
    """A browser hides why a WebSocket was refused, so the page also asks with a plain request."""
    if "Upgrade" not in request.headers:
        return web.Response(status=web.HTTPNoContent.status_code, headers={"Cache-Control": "no-store"})
    socket, events = await accept(request, heartbeat=10, max_msg_size=1024), asyncio.Queue[Event]()
    since = float(given) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", given := request.query.get("since", "")) else inf
    loop = asyncio.get_running_loop()

    def watch(event: Event) -> None:
        if isinstance(event, Partial | Final | Gap | Status):
            loop.call_soon_threadsafe(events.put_nowait, event)

    async def send(event: Event) -> None:
        await asyncio.wait_for(socket.send_str(message(hub, event)), SEND_SECONDS)

    async def forward() -> None:
        with suppress(ConnectionError, TimeoutError):
            for event in opening(hub, since):
                await send(event)
            while events.qsize() < QUEUED_EVENTS:
                await send(await events.get())
        await socket.close(drain=False)

    hub.publisher.watchers |= {watch}
    forwarding = asyncio.create_task(forward())
    try:
        await socket.receive()
    finally:
        hub.publisher.watchers -= {watch}
        forwarding.cancel()
    return socket
