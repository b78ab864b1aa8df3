"""The WebSocket port: vosk's protocol, OpenAI's API, the captions page and its feed, health and metrics."""

import logging
import secrets
from collections.abc import Iterator
from functools import partial

import prometheus_client
from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from streamasr.addresses import is_loopback
from streamasr.daemon.gateways import vosk
from streamasr.daemon.gateways.captions import feed
from streamasr.daemon.gateways.captions.page import FILES, page_file
from streamasr.daemon.gateways.handshake import accept, offered_token
from streamasr.daemon.gateways.openai.api import add_api
from streamasr.daemon.hub import IDLE_SECONDS, MAX_MESSAGE_BYTES, Hub
from streamasr.keys import token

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
        routes: dict[str, Handler] = {
            "/health": self._health,
            "/metrics": self._metrics,
            "/captions": partial(feed.serve, hub),
            "/{path:.*}": self._root,
        }
        self.application.add_routes([web.get(path, handler) for path, handler in routes.items()])

    @web.middleware
    async def _admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        origin, upgrade = request.headers.get("Origin"), "Upgrade" in request.headers
        if request.path in FILES and not upgrade:  # Behind a proxy that changes Host, the page can then say so.
            return await handler(request)
        if origin not in (
            None,
            f"http://{request.host}",
            f"https://{request.host}",
            *self._hub.listener.settings.origins.split(),
        ):
            raise web.HTTPForbidden(text="this origin is not among the daemon's 'origins'")
        # A page whose own name was pointed at this machine is of the same origin, but asks for that name.
        local = not self._guarded and (origin is None or asks_for_loopback(request))
        if request.path == "/captions" or not (local or (request.path == "/health" and not upgrade)):
            given = offered_token(request)
            if not secrets.compare_digest(given.encode(errors="replace"), self.token.encode()):
                raise web.HTTPUnauthorized(text="the token is missing or wrong")
        return await handler(request)

    async def _root(self, request: web.Request) -> web.StreamResponse:
        if "Upgrade" not in request.headers:
            return page_file(request)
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
