"""Talking to a daemon: `Client` here, and `AsyncClient` in `streamasr.client.aio`."""

from streamasr.client.blocking import Client
from streamasr.client.follower import Disconnected, Missed
from streamasr.client.lease import Lease

__all__ = ["Client", "Disconnected", "Lease", "Missed"]
