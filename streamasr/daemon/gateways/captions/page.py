"""Serves the page's own files, which hold nothing secret."""

from pathlib import Path

from aiohttp import web

FOLDER = Path(__file__).with_name("static")
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
"""Windows may have another type registered for .js, and browsers would not run the modules then."""
FILES = {f"/{path.name}".removesuffix("index.html"): path for path in FOLDER.iterdir() if path.suffix in TYPES}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def page_file(request: web.Request) -> web.Response:
    """A FileResponse would raise a bare RuntimeError if the client had left."""
    if not (path := FILES.get(request.path)):
        raise web.HTTPNotFound
    return web.Response(body=path.read_bytes(), headers=HEADERS, content_type=TYPES[path.suffix], charset="utf-8")
