"""A connection to a D-Bus bus, whose failures are errors for the user."""

import os
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Self

from jeepney import (
    DBusAddress,
    HeaderFields,
    MatchRule,
    Message,
    MessageType,
    Properties,
    message_bus,
    new_method_call,
    new_method_return,
)
from jeepney.io.threading import open_dbus_connection

from streamasr.errors import StreamasrError

REPLY_SECONDS = 30
"""A call may have to wait for its service to start."""
Handler = Callable[[Message], object]


def member(message: Message) -> str:
    return message.header.fields[HeaderFields.member]


class Bus:
    """The session's bus, unless `address` names another. Handlers run on its one thread, so they cannot `call`."""

    def __init__(self, address: str = "") -> None:
        usual = f"unix:path={os.environ.get('XDG_RUNTIME_DIR')}/bus"
        address = address or os.environ.get("DBUS_SESSION_BUS_ADDRESS") or usual
        try:
            self._link = open_dbus_connection(address, auth_timeout=REPLY_SECONDS)
        except (OSError, RuntimeError, ValueError) as error:
            raise StreamasrError(f"cannot reach D-Bus at {address}") from error
        self.name: str = self._link.unique_name
        self.closed = False
        self._replies: dict[int, Future[Message | None]] = {}
        self._handlers: list[tuple[MatchRule, Handler]] = []
        threading.Thread(target=self._receive, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _receive(self) -> None:
        try:
            while True:
                message = self._link.receive()
                if reply := self._replies.pop(message.header.fields.get(HeaderFields.reply_serial), None):
                    reply.set_result(message)
                for rule, handler in self._handlers:
                    if rule.matches(message):
                        handler(message)
        except OSError:
            pass  # The bus hung up, or we did.
        finally:
            self.closed = True
            self._link.close()
            while self._replies:
                self._replies.popitem()[1].set_result(None)

    def close(self) -> None:
        self.closed = True
        with suppress(OSError):
            self._link.sock.shutdown(socket.SHUT_RDWR)

    def send(self, message: Message, serial: int | None = None) -> None:
        try:
            self._link.send(message, serial)
        except OSError as error:
            raise StreamasrError("the connection to D-Bus was lost") from error

    def _request(self, message: Message) -> tuple[Any, ...]:
        serial, future = next(self._link.outgoing_serial), Future[Message | None]()
        self._replies[serial] = future
        self.send(message, serial)
        with suppress(TimeoutError):
            if reply := future.result(REPLY_SECONDS):
                if reply.header.message_type is MessageType.error:
                    cause = reply.body[0] if reply.body else reply.header.fields[HeaderFields.error_name]
                    raise StreamasrError(f"{member(message)} failed: {cause}")
                return reply.body
        raise StreamasrError(f"{message.header.fields[HeaderFields.destination]} did not answer")

    def call(self, target: DBusAddress, method: str, signature: str = "", *arguments: object) -> tuple[Any, ...]:
        return self._request(new_method_call(target, method, signature or None, arguments))

    def get(self, target: DBusAddress, name: str) -> Any:
        """Return a property's value."""
        ((_, value),) = self._request(Properties(target).get(name))
        return value

    def has(self, name: str) -> bool:
        return self._request(message_bus.NameHasOwner(name))[0]

    def listen(self, handler: Handler, **conditions: str) -> None:
        """Ask the bus for the messages that meet the conditions of a match rule."""
        self._handlers.append((MatchRule(**conditions), handler))
        self._request(message_bus.AddMatch(MatchRule(**conditions)))

    def serve(self, path: str, answer: Callable[[Message], tuple[str, tuple[object, ...]] | None]) -> None:
        """Reply to the calls of an object's methods with the signature and values that `answer` gives, if any."""

        def reply(call: Message) -> None:
            self._link.send(new_method_return(call, *(answer(call) or ())))

        self._handlers.append((MatchRule(type="method_call", path=path), reply))
