"""Changes to a daemon that end with the program that made them."""

import threading
import uuid
from typing import Any, Self

import zmq

from streamasr.client.blocking import Client, new_socket
from streamasr.protocol import LEASE


class Lease:
    """The daemon takes back what `command` changed when the block ends, or the process dies. Any thread may call it.

    >>> with Lease(Client()) as lease:
    ...     lease.command("reload", settings={"grammar": "/home/ada/slides.gram"})
    """

    def __init__(self, client: Client) -> None:
        self.client, self._name, self._lock = client, uuid.uuid4().hex, threading.Lock()
        self._socket = client.subscribed(new_socket(zmq.SUB), [LEASE + self._name])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._socket.close()

    def command(self, cmd: str, **fields: Any) -> dict[str, Any]:
        with self._lock:
            self._socket.poll(0)  # Only when it is used does a socket tell a new connection what it subscribes to.
        return self.client.command(cmd, lease=self._name, **fields)
