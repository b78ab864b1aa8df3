"""Reads the form of an upload into memory. aiohttp's own `post` would put the file on disk."""

import asyncio
import re
from collections.abc import Awaitable, Mapping
from http import HTTPStatus
from io import BytesIO
from typing import Any, Literal, cast

from aiohttp import BodyPartReader, MultipartReader, StreamReader
from aiohttp.http import HttpProcessingError
from aiohttp.web import RequestPayloadError

from streamasr.audio.media import InMemory
from streamasr.daemon.gateways.openai.errors import Refusal, checked
from streamasr.daemon.gateways.openai.hints import MAX_KEYWORDS, Hints
from streamasr.daemon.hub import IDLE_SECONDS

MAX_UPLOAD_BYTES, MAX_LINES, CHUNK_BYTES = 100 << 20, 10 * MAX_KEYWORDS, 1 << 16
LISTS = "include", "keywords", "languages", "timestamp_granularities"
MALFORMED = ValueError, LookupError, AssertionError, RuntimeError, HttpProcessingError, RequestPayloadError
"""What aiohttp's reader raises for a body that is no form."""


class Form(Hints, kw_only=True):
    """Other fields, such as `temperature` and `chunking_strategy`, have no effect."""

    response_format: Literal["json", "text", "srt", "verbose_json", "vtt", "diarized_json"] = "json"
    timestamp_granularities: tuple[Literal["word", "segment"], ...] = ("segment",)
    include: tuple[Literal["logprobs"], ...] = ()
    stream: bool = False


def check_size(size: int) -> None:
    if size > MAX_UPLOAD_BYTES:
        message = f"the upload is over the limit of {MAX_UPLOAD_BYTES >> 20} MB"
        raise Refusal(message, "file", status=HTTPStatus.REQUEST_ENTITY_TOO_LARGE)


class LimitedBody:
    """aiohttp's reader would go through any number of lines in search of a boundary, and hold up the event loop."""

    def __init__(self, body: StreamReader) -> None:
        self._body, self._lines = body, 0
        self.at_eof, self.unread_data = body.at_eof, body.unread_data

    async def _limited(self, reading: Awaitable[bytes]) -> bytes:
        async with asyncio.timeout(IDLE_SECONDS):
            data = await reading
        check_size(self._body.total_bytes)
        await asyncio.sleep(0)
        return data

    async def read(self, count: int) -> bytes:
        return await self._limited(self._body.read(count))

    async def readline(self, **options: Any) -> bytes:
        self._lines += 1
        if self._lines > MAX_LINES:
            raise Refusal(f"the form has more than {MAX_LINES} lines besides the values of its fields")
        return await self._limited(self._body.readline(**options))


async def read_part(part: BodyPartReader) -> bytes:
    data = BytesIO()
    while not part.at_eof():
        data.write(await part.read_chunk(CHUNK_BYTES))
    return data.getvalue()


async def read_parts(reader: MultipartReader) -> tuple[dict[str, Any], InMemory | None]:
    fields: dict[str, Any] = {}
    file = None
    while (part := await reader.next()) is not None:
        if not isinstance(part, BodyPartReader):
            raise ValueError("one form lies within another")
        name, data = (part.name or "").partition("[")[0], await read_part(part)
        if name == "file":  # Of the client's name for it, FFmpeg is shown only the ending.
            ending = re.search(r"\.[A-Za-z0-9]{1,8}\Z", part.filename or "")
            file = InMemory(f"upload{ending[0] if ending else ''}", data)
        elif name in LISTS:
            fields.setdefault(name, []).append(data.decode())
        elif name in Form.__struct_fields__ and data:
            fields[name] = data.decode()
    return fields, file


async def read_form(headers: Mapping[str, str], body: StreamReader) -> tuple[Form, InMemory]:
    check_size(int(headers.get("Content-Length", 0)))
    if not headers.get("Content-Type", "").lower().startswith("multipart/form-data"):
        raise Refusal("the request must be multipart/form-data, with the audio as its field 'file'")
    try:
        fields, file = await read_parts(MultipartReader(headers, cast(StreamReader, LimitedBody(body))))
    except TimeoutError as error:
        raise Refusal(f"nothing was sent for {IDLE_SECONDS} s", status=HTTPStatus.REQUEST_TIMEOUT) from error
    except MALFORMED as error:
        raise Refusal(f"the form is malformed: {error}") from error
    if not (file and file.data):
        raise Refusal("the field 'file' is missing or empty", "file", "missing_required_parameter")
    return checked(fields, Form), file
