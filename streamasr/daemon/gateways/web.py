"""The WebSocket port: vosk's protocol, OpenAI's API, the captions page and its feed, health and metrics."""

import asyncio
import logging
import re
import secrets
from collections.abc import Iterator
from contextlib import suppress
from math import inf
from pathlib import Path

import msgspec
import prometheus_client
from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from streamasr.addresses import is_loopback
from streamasr.daemon.gateways import vosk
from streamasr.daemon.gateways.handshake import accept, offered_token
from streamasr.daemon.gateways.openai.api import add_api
from streamasr.daemon.hub import IDLE_SECONDS, MAX_MESSAGE_BYTES, Hub
from streamasr.keys import token
from streamasr.protocol import Event, Final, Partial, Status

PAGE = Path(__file__).with_name("captions")
PUBLIC = "/captions.css", "/captions.js", "/health"
HEADERS = {"Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'", "Referrer-Policy": "no-referrer"}
QUEUED_EVENTS = 200
CLIENTS_FAULTS = ConnectionError, HttpProcessingError, web.RequestPayloadError, UnicodeEncodeError
"""The last comes of a header that is not UTF-8, when aiohttp quotes it in a refusal."""
LOG = logging.getLogger(__name__)
"""For aiohttp, which would report a client that leaves early, or speaks bad HTTP, as an error of the server."""
LOG.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], CLIENTS_FAULTS)))


def asks_for_loopback(request: web.Request) -> bool:
    try:
        return is_loopback(request.url.host or "")
    except ValueError as error:
        raise web.HTTPBadRequest(text="the Host header is not a host and port") from error


class Metrics(Collector):
    def __init__(self, hub: Hub) -> None:
        self._hub = hub

    def collect(self) -> Iterator[Metric]:
        hub, counts = self._hub, self._hub.counts
        lags = [hub.listener.status().lag_ms / 1000, *(one.backlog for one in hub.channels if not one.bulk)]
        yield GaugeMetricFamily("streamasr_streams", "Clients' streams that are open", len(hub.requests))
        yield GaugeMetricFamily("streamasr_lag_seconds", "How far the slowest live stream is behind", max(lags))
        yield CounterMetricFamily("streamasr_streams_opened", "Clients' streams admitted", counts["opened"])
        yield CounterMetricFamily("streamasr_streams_refused", "Clients' streams refused", counts["refused"])
        yield CounterMetricFamily("streamasr_audio_seconds", "Audio of clients' ended streams", counts["seconds"])
        yield CounterMetricFamily("streamasr_finals", "Finals of clients' streams", counts["finals"])
        yield CounterMetricFamily("streamasr_passes", "Encoder passes of clients' streams", hub.scheduler.passes)
        yield CounterMetricFamily("streamasr_batches", "Batches that they ran in", hub.scheduler.batches)


class Site:
    """guarded: everything but the page's own files and health needs the token. The captions' feed always does."""

    def __init__(self, hub: Hub, guarded: bool) -> None:
        self._hub, self._guarded, self.token = hub, guarded, token()
        self._registry = prometheus_client.CollectorRegistry()
        self._registry.register(Metrics(hub))
        prometheus_client.ProcessCollector(registry=self._registry)
        self.application = web.Application(middlewares=[self._admit])
        add_api(self.application, hub)
        routes = {
            "/health": self._health,
            "/metrics": self._metrics,
            "/captions": self._captions,
            "/{path:.*}": self._root,
        }
        self.application.add_routes([web.get(path, handler) for path, handler in routes.items()])

    @web.middleware
    async def _admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        origin, upgrade = request.headers.get("Origin"), "Upgrade" in request.headers
        if origin not in (
            None,
            f"http://{request.host}",
            f"https://{request.host}",
            *self._hub.listener.settings.origins.split(),
        ):
            raise web.HTTPForbidden(text="this origin is not among the daemon's 'origins'")
        # A page whose own name was pointed at this machine is of the same origin, but asks for that name.
        local = not self._guarded and (origin is None or asks_for_loopback(request))
        if request.path == "/captions" or not (local or (request.path in ("/", *PUBLIC) and not upgrade)):
            given = offered_token(request)
            if not secrets.compare_digest(given.encode(errors="replace"), self.token.encode()):
                raise web.HTTPUnauthorized(text="the token is missing or wrong")
        return await handler(request)

    async def _root(self, request: web.Request) -> web.StreamResponse:
        if "Upgrade" not in request.headers:
            if request.path not in ("/", *PUBLIC):
                raise web.HTTPNotFound
            return web.FileResponse(PAGE / (request.path[1:] or "index.html"), headers=HEADERS)
        socket = await accept(request, receive_timeout=IDLE_SECONDS, max_msg_size=MAX_MESSAGE_BYTES)
        await vosk.serve(self._hub, socket)
        return socket

    async def _health(self, _: web.Request) -> web.Response:
        state = self._hub.listener.status().state
        return web.json_response(
            {"ready": (ready := state not in ("loading", "stopped"))}, status=200 if ready else 503
        )

    async def _metrics(self, _: web.Request) -> web.Response:
        headers = {"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}
        return web.Response(body=prometheus_client.generate_latest(self._registry), headers=headers)

    async def _captions(self, request: web.Request) -> web.WebSocketResponse:
        """Send the finals `since` a Unix time, then what is published. A page that falls behind is dropped."""
        socket, events = await accept(request, heartbeat=10, max_msg_size=1024), asyncio.Queue[Event]()
        loop, publisher = asyncio.get_running_loop(), self._hub.publisher
        since = float(given) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", given := request.query.get("since", "")) else inf

        def watch(event: Event) -> None:
            if isinstance(event, Partial | Final | Status):
                loop.call_soon_threadsafe(events.put_nowait, event)

        async def forward() -> None:
            with suppress(ConnectionError, TimeoutError):
                for final in publisher.finals_after(since):
                    await asyncio.wait_for(socket.send_str(msgspec.json.encode(final).decode()), 10)
                while events.qsize() < QUEUED_EVENTS:
                    await asyncio.wait_for(socket.send_str(msgspec.json.encode(await events.get()).decode()), 10)
            await socket.close(drain=False)

        publisher.watchers |= {watch}
        forwarding = asyncio.create_task(forward())
        try:
            await socket.receive()
        finally:
            publisher.watchers -= {watch}
            forwarding.cancel()
        return socket
