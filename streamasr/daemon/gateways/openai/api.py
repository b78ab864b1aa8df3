"""The API's routes."""

import time
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from streamasr.daemon.gateways.openai import realtime, transcriptions
from streamasr.daemon.gateways.openai.errors import Refusal, shape_errors
from streamasr.daemon.hub import Hub


class Api:
    def __init__(self, hub: Hub) -> None:
        self._hub, self._started = hub, int(time.time())

    async def _describe(self, name: str) -> dict[str, Any]:
        model = {"id": name, "object": "model", "created": self._started, "owned_by": "streamasr"}
        return model | {"languages": [*await self._hub.languages()]}

    async def models(self, _: web.Request) -> web.Response:
        own = await self._describe(Path(self._hub.listener.settings.model).name)
        return web.json_response({"object": "list", "data": [own]})

    async def model(self, request: web.Request) -> web.Response:
        """Every name stands for the daemon's one model."""
        return web.json_response(await self._describe(request.match_info["name"]))

    async def unknown(self, request: web.Request) -> web.Response:
        offered = "POST /v1/audio/transcriptions, GET /v1/models, and a WebSocket at /v1/realtime"
        raise Refusal(f"this server only transcribes. It offers {offered}", status=HTTPStatus.NOT_FOUND)

    def _is_from_listed_page(self, request: web.Request) -> bool:
        origins = self._hub.listener.settings.origins.split()
        return request.path.startswith("/v1/") and request.headers.get("Origin") in origins

    @web.middleware
    async def answer_preflight(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """A browser asks whether a page may send its key, and sends none in asking."""
        if request.method == "OPTIONS" and self._is_from_listed_page(request):
            return web.Response(headers={"Access-Control-Allow-Headers": "Authorization, *"})
        return await handler(request)

    async def let_page_read(self, request: web.Request, response: web.StreamResponse) -> None:
        if self._is_from_listed_page(request):
            response.headers["Access-Control-Allow-Origin"] = request.headers["Origin"]


def add_api(application: web.Application, hub: Hub) -> None:
    """The application's own middlewares guard the routes, and what they refuse is told in OpenAI's shape."""
    api = Api(hub)
    application.middlewares[:0] = shape_errors, api.answer_preflight
    application.on_response_prepare.append(api.let_page_read)
    application.add_routes(
        [
            web.get("/v1/models", api.models),
            web.get("/v1/models/{name:.+}", api.model),
            web.get("/v1/realtime", partial(realtime.serve, hub)),
            web.post("/v1/audio/transcriptions", partial(transcriptions.serve, hub)),
            web.post("/v1/{path:.*}", api.unknown),
        ]
    )
