"""Nothing here is sent on any interface but loopback."""

import asyncio

import ifaddr
import pytest
from zeroconf import ServiceBrowser, ServiceStateChange, Zeroconf
from zeroconf.asyncio import AsyncServiceBrowser, AsyncZeroconf

from streamasr.daemon.gateways.discovery import announced
from streamasr.daemon.gateways.hosts import reachable
from streamasr.errors import StreamasrError
from tests.support import ServingDaemon, streamasr, until

WYOMING = "_wyoming._tcp.local."


def test_a_browser_finds_the_port_and_sees_it_go():
    async def browse():
        changes = asyncio.Queue()

        def changed(name, state_change, **_):
            if name.endswith(f"-10399.{WYOMING}") and state_change != ServiceStateChange.Updated:
                changes.put_nowait((name, state_change))

        async with (
            asyncio.timeout(20),
            AsyncZeroconf(interfaces=["127.0.0.1"]) as client,
            AsyncServiceBrowser(client.zeroconf, WYOMING, handlers=[changed]),
        ):
            async with announced(["127.0.0.1"], 10399):
                name, _ = await changes.get()
                found = await client.async_get_service_info(WYOMING, name)
                assert (found.parsed_addresses(), found.port) == (["127.0.0.1"], 10399)
            assert await changes.get() == (name, ServiceStateChange.Removed)

    asyncio.run(browse())


def test_a_daemon_announces_itself_when_asked(runtime):
    flags = "--model", "sphinx", "--no-microphone", "--zeroconf"
    with Zeroconf(interfaces=["127.0.0.1"]) as client, ServingDaemon(runtime, *flags) as daemon:
        names, port = [], int(daemon.status["wyoming"].partition(":")[2])
        ServiceBrowser(client, WYOMING, handlers=[lambda name, **_: names.append(name)])
        name = until(lambda: next((name for name in names if name.endswith(f"-{port}.{WYOMING}")), None))
        assert client.get_service_info(WYOMING, name).port == port
    assert "needs 'wyoming'" in streamasr("serve", *flags).stderr


def test_only_addresses_that_reach_the_port_are_announced(monkeypatch):
    own = ["127.0.0.1", "192.0.2.7", "198.51.100.7"]
    adapter = ifaddr.Adapter("all", "all", [ifaddr.IP(host, 24, "all") for host in own])
    monkeypatch.setattr(ifaddr, "get_adapters", lambda: [adapter])
    assert reachable("0.0.0.0") == own[1:]
    assert reachable("192.0.2.7") == ["192.0.2.7"]
    with pytest.raises(StreamasrError, match="IPv4"):
        asyncio.run(announced(["::1"], 10399).__aenter__())
