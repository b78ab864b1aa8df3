"""Errors in OpenAI's shape."""

from aiohttp import web
from aiohttp.typedefs import Handler


@web.middleware
async def shape_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPClientError as error:
        if not request.path.startswith("/v1/"):
            raise
        body = {"message": error.text, "type": "invalid_request_error", "param": None, "code": None}
        return web.json_response({"error": body}, status=error.status)
