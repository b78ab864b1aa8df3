"""The daemon: a listener whose events are published, under the orders of a control socket."""

import logging
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from math import inf
from typing import Any, Self

import msgspec
import zmq

from streamasr.addresses import default_endpoint
from streamasr.daemon.control import Control
from streamasr.daemon.memory import tended_memory
from streamasr.daemon.publisher import Publisher
from streamasr.daemon.sockets import bound, receive
from streamasr.errors import StreamasrError
from streamasr.protocol import LOCAL_STREAM, Event, Request, pack, unpack_command
from streamasr.recognition.listener import Listener
from streamasr.settings import Settings
from streamasr.system.service import tell_systemd
lazy from streamasr.daemon.gateways.runner import Gateways

POLL_MS = 500
HUNG_MS = 120_000


def parse_request(frames: list[bytes]) -> Request:
    return unpack_command(frames, Request, "request")


class Daemon:
    """Listens from the start of a `with` block to its end. `read_settings` is called again for each reload."""

    def __init__(self, read_settings: Callable[[], Settings]) -> None:
        self._read_settings = read_settings

    def __enter__(self) -> Self:
        settings = self._read_settings()
        with ExitStack() as stack:
            pub = stack.enter_context(bound(zmq.XPUB, settings.pub or default_endpoint("pub"), settings.secure))
            self._control = stack.enter_context(
                bound(zmq.REP, settings.control or default_endpoint("control"), settings.secure)
            )
            self._control.rcvtimeo = POLL_MS  # A poll would also report a message that REP goes on to discard.
            self.endpoints = {
                "pub": pub.get_string(zmq.LAST_ENDPOINT),
                "control": self._control.get_string(zmq.LAST_ENDPOINT),
            }
            self._publisher = publisher = Publisher(pub, settings.history)
            self.listener = stack.enter_context(
                Listener(settings, publisher.publish, lambda: any(map(publisher.wants, ["partial", "turn"])))
            )
            stack.enter_context(tended_memory(lambda: self.listener.status().state))
            self._commands = Control(self.listener, publisher, self._read_settings)
            if settings.streams or settings.wyoming or settings.zeroconf or settings.websocket:
                self.endpoints |= stack.enter_context(Gateways(self.listener, publisher)).addresses
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def serve(self) -> None:
        """Answer requests until the listener stops."""
        answered = -inf
        while not self.listener.wait(0):
            status = self.listener.status()
            if status.state != "loading" and status.lag_ms < HUNG_MS:
                tell_systemd("READY=1\nWATCHDOG=1")
            self._commands.end_leases()
            with suppress(zmq.Again):
                self._control.send(self._reply(receive(self._control)))
                answered = time.monotonic()
        # A client with ZMQ_IMMEDIATE drops an answer that it has not read when the connection closes.
        time.sleep(max(0.0, answered + POLL_MS / 1000 - time.monotonic()))

    def _reply(self, frames: list[bytes]) -> bytes:
        """No command ends the daemon by failing."""
        try:
            return pack({"ok": True, **self._obey(parse_request(frames))})
        except Exception as error:
            if not isinstance(error, StreamasrError):
                logging.getLogger(__name__).exception("a command has failed")
            cause = str(error) if isinstance(error, StreamasrError) else repr(error)
            return pack({"ok": False, "error": cause.encode(errors="replace").decode()})

    def _obey(self, request: Request) -> dict[str, Any]:
        if request.cmd == "history":
            return msgspec.structs.asdict(self._publisher.history(request))
        self._commands.obey(request)
        status = msgspec.structs.asdict(self.listener.status())
        return {key: value for key, value in status.items() if key not in Event.__struct_fields__} | {
            "run": self._publisher.run,
            "finals": self._publisher.finals(LOCAL_STREAM),
            **self.endpoints,
        }
