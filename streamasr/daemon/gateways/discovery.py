"""Announces the Wyoming port by multicast DNS, where Home Assistant looks for it."""

import socket
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from ipaddress import ip_address

from zeroconf import ServiceInfo
from zeroconf.asyncio import AsyncZeroconf

from streamasr.daemon.gateways.hosts import reachable
from streamasr.errors import StreamasrError

SERVICE = "_wyoming._tcp.local."
HOST_NAME_BYTES = 40
"""A label of DNS has 63, which leaves room for the rest of the name."""


@asynccontextmanager
async def announced(bound: Iterable[str], port: int) -> AsyncIterator[None]:
    """It speaks only on the interfaces where the port is `bound`, and withdraws the service at the end."""
    if not (addresses := [own for host in bound if ip_address(host).version == 4 for own in reachable(host)]):
        raise StreamasrError("'zeroconf' needs 'wyoming' to be on an IPv4 address of this machine's network")
    host = socket.gethostname().partition(".")[0].encode("ascii", "ignore")[:HOST_NAME_BYTES].decode()
    name = f"streamasr-{host}-{port}"
    service = ServiceInfo(SERVICE, f"{name}.{SERVICE}", port, parsed_addresses=addresses, server=f"{name}.local.")
    async with AsyncZeroconf(interfaces=addresses) as responder:
        await responder.async_register_service(service, allow_name_change=True)
        yield
