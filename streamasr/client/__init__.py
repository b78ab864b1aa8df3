"""Talking to a daemon: `Client` here, and `AsyncClient` in `streamasr.client.aio`."""

from streamasr.client.blocking import Client
from streamasr.client.follower import Disconnected, Missed

__all__ = ["Client", "Disconnected", "Missed"]
