"""Runs the ways in that settings ask for, on one event loop beside the daemon."""

import asyncio
import threading
from concurrent.futures import Future
from contextlib import AsyncExitStack, closing, suppress
from typing import Self

import zmq
lazy from aiohttp import web

from streamasr.addresses import default_endpoint, host_and_port, is_loopback, needs_own_key
from streamasr.daemon.gateways.zeromq import Router
from streamasr.daemon.hub import IDLE_SECONDS, Hub
from streamasr.daemon.publisher import Publisher
from streamasr.daemon.sockets import bound
from streamasr.errors import StreamasrError
from streamasr.recognition.listener import Listener
lazy from streamasr.daemon.gateways.discovery import announced
lazy from streamasr.daemon.gateways.hosts import reachable
lazy from streamasr.daemon.gateways.web import LOG, Site
lazy from streamasr.daemon.gateways.wyoming import Conversation

MAX_CONNECTIONS = 500


def written(address: tuple[str, int]) -> str:
    return f"[{address[0]}]:{address[1]}" if ":" in address[0] else f"{address[0]}:{address[1]}"


class Gateways:
    """They are open within a `with` block, at their `addresses`. Should they fail, the listener is stopped."""

    def __init__(self, listener: Listener, publisher: Publisher) -> None:
        self.addresses: dict[str, str] = {}
        self._listener, self._publisher, self._settings = listener, publisher, listener.settings
        self._thread = threading.Thread(target=self._run, name="gateways", daemon=True)
        self._settled, self._stopping, self._error = threading.Event(), Future[None](), list[BaseException]()

    def __enter__(self) -> Self:
        self._thread.start()
        self._settled.wait()
        if self._error:
            self.__exit__()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._stopping.done():
            self._stopping.set_result(None)
        self._thread.join()
        if self._error:
            raise self._error[0]

    def _run(self) -> None:
        try:  # ZeroMQ cannot use the default loop of Windows.
            with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
                runner.run(self._serve())
        except Exception as error:
            self._error.append(error)
            self._listener.stop()
        self._settled.set()

    async def _serve(self) -> None:
        if self._settings.zeroconf and not self._settings.wyoming:
            raise StreamasrError("'zeroconf' announces the Wyoming port, so it needs 'wyoming' too")
        hub, tasks = Hub(self._listener, self._publisher), [asyncio.wrap_future(self._stopping)]
        async with AsyncExitStack() as stack:
            tasks += [self._start_router(hub, stack, name) for name in self._settings.streams.split()]
            for name, start in ("wyoming", self._start_wyoming), ("websocket", self._start_web):
                if address := getattr(self._settings, name):
                    try:
                        await start(hub, stack, *host_and_port(address))
                    except OSError as error:
                        raise StreamasrError(f"cannot bind {address}: {error.strerror}") from error
            self._settled.set()
            for task in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
                task.result()

    def _start_router(self, hub: Hub, stack: AsyncExitStack, name: str) -> asyncio.Task[None]:
        endpoint = default_endpoint("streams") if name == "local" else name
        socket = stack.enter_context(bound(zmq.ROUTER, endpoint, self._settings.secure))
        address = socket.get_string(zmq.LAST_ENDPOINT)
        self.addresses["streams"] = f"{self.addresses.get('streams', '')} {address}".strip()
        router = Router(hub, socket, private=endpoint.startswith("ipc://") or needs_own_key(endpoint))
        task = asyncio.create_task(router.serve())
        stack.push_async_callback(asyncio.wait, [task])
        stack.callback(task.cancel)
        return task

    async def _start_wyoming(self, hub: Hub, stack: AsyncExitStack, host: str, port: int) -> None:
        writers: set[asyncio.StreamWriter] = set()

        async def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            writers.add(writer)
            try:
                with closing(writer), suppress(asyncio.CancelledError):
                    if len(writers) <= MAX_CONNECTIONS:
                        await Conversation(hub, reader, writer).serve()
            finally:
                writers.remove(writer)
                if lost := reader.exception():  # Its traceback leads back to the reader, and holds the stream too.
                    lost.__traceback__ = None

        server = stack.enter_context(closing(await asyncio.start_server(connected, host, port)))
        self.addresses["wyoming"] = written(address := server.sockets[0].getsockname())
        if self._settings.zeroconf:
            await stack.enter_async_context(announced([one.getsockname()[0] for one in server.sockets], address[1]))

    async def _start_web(self, hub: Hub, stack: AsyncExitStack, host: str, port: int) -> None:
        site = Site(hub, guarded=self._settings.secure or not is_loopback(host))
        runner = web.AppRunner(
            site.application, logger=LOG, access_log=None, keepalive_timeout=IDLE_SECONDS, shutdown_timeout=0.2
        )
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, host, port).start()
        self.addresses["websocket"] = written(runner.addresses[0])
        host, port = runner.addresses[0][:2]
        names = reachable(host) or ["localhost"]
        first, *others = (f"http://{written((name, port))}/#token={site.token}" for name in names)
        self.addresses |= {"captions": first} | ({"other_captions": " ".join(others)} if others else {})
