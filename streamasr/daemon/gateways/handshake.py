"""Reads what a request to the web port offers: a token, and a WebSocket."""

from typing import Any

from aiohttp import web

HANDSHAKE = "Connection", "Upgrade", "Sec-WebSocket-Key", "Sec-WebSocket-Protocol", "Sec-WebSocket-Version"
KEY_PROTOCOL = "openai-insecure-api-key."
"""A browser cannot set a WebSocket's headers, so OpenAI's clients name their key as a subprotocol."""


def subprotocols(request: web.Request) -> list[str]:
    return [name.strip() for name in request.headers.get("Sec-WebSocket-Protocol", "").split(",")]


def offered_token(request: web.Request) -> str:
    keys = (name.removeprefix(KEY_PROTOCOL) for name in subprotocols(request) if name.startswith(KEY_PROTOCOL))
    bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
    return request.query.get("token") or bearer or next(keys, "")


async def accept(request: web.Request, **options: Any) -> web.WebSocketResponse:
    """Agree to whichever subprotocol the client names first, such as Asterisk's `ws`. None changes what is said."""
    for name in HANDSHAKE:
        if not request.headers.get(name, "").isascii():
            raise web.HTTPBadRequest(text=f"the {name} header is not ASCII")
    socket = web.WebSocketResponse(protocols=subprotocols(request)[:1], compress=False, **options)
    await socket.prepare(request)
    return socket
