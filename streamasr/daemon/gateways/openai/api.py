"""The API's routes."""

from aiohttp import web

from streamasr.daemon.gateways.openai.errors import shape_errors
from streamasr.daemon.hub import Hub


def add_api(application: web.Application, hub: Hub) -> None:
    """The application's own middlewares guard the routes, and what they refuse is told in OpenAI's shape."""
    application.middlewares.insert(0, shape_errors)
