"""Errors in OpenAI's shape."""

import logging
import re
from http import HTTPStatus
from typing import Any

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from streamasr.daemon.hub import Busy
from streamasr.errors import StreamasrError

KINDS = {429: "rate_limit_error", 500: "server_error"}
CODES = {401: "invalid_api_key", 404: "unknown_url", 429: "rate_limit_exceeded"}
LONGEST_MESSAGE = 500
"""A message may quote what the client sent."""


class Refusal(StreamasrError):
    """param: the field at fault."""

    def __init__(self, message: str, param: str | None = None, code: str | None = None, status: int = 400) -> None:
        super().__init__(message[:LONGEST_MESSAGE])
        self.param, self.code, self.status = param, code or CODES.get(status), status

    def fields(self) -> dict[str, Any]:
        kind = KINDS.get(self.status, "invalid_request_error")
        return {"message": str(self), "type": kind, "param": self.param, "code": self.code}


def refusal_for(error: Exception) -> Refusal:
    """Return what the client is told. An error that is no fault of its own is also logged."""
    match error:
        case Refusal():
            return error
        case web.HTTPException():
            return Refusal(error.text or error.reason, status=error.status)
        case Busy():
            return Refusal(str(error), status=HTTPStatus.TOO_MANY_REQUESTS)
        case StreamasrError():
            return Refusal(str(error))
    logging.getLogger(__name__).error("a client's request has failed", exc_info=error)
    return Refusal(f"recognition failed: {error!r}", status=HTTPStatus.INTERNAL_SERVER_ERROR)


def checked[T](fields: object, kind: type[T], within: str = "") -> T:
    """Return a client's fields as that `kind`, or refuse the one at fault, which lies `within` a parent."""
    try:
        return msgspec.convert(fields, kind, strict=False)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$")
        param = (within + re.sub(r"\[.*|`", "", place)).strip(".")
        raise Refusal(f"{param}: {cause}" if param else cause, param or None, "invalid_value") from error


@web.middleware
async def shape_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    if not request.path.startswith("/v1/"):
        return await handler(request)
    try:
        return await handler(request)
    except ConnectionError:
        raise
    except Exception as error:
        refusal = refusal_for(error)
        return web.json_response({"error": refusal.fields()}, status=refusal.status)
