"""Binds the daemon's sockets where only this machine can reach them, and only once."""

import ipaddress
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import zmq
from filelock import FileLock, Timeout

from streamasr.errors import StreamasrError

MAX_MESSAGE_BYTES = 1 << 20
LINGER_MS = 1000


def loopback_only(endpoint: str) -> str:
    address, _, port = endpoint.removeprefix("tcp://").rpartition(":")
    host = "127.0.0.1" if address == "localhost" else address
    with suppress(ValueError):
        if ipaddress.ip_address(host.strip("[]")).is_loopback:
            return f"tcp://{host}:{port}"
    raise StreamasrError(
        f"refusing to bind {endpoint}: there is no authentication, so only a loopback address "
        "such as tcp://127.0.0.1:5555 is allowed"
    )


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Hold a socket file's lock. ZeroMQ would take the path from a live daemon, or replace a plain file."""
    if path.exists() and not path.is_socket():
        raise StreamasrError(f"cannot bind ipc://{path}: a file that is not a socket is in the way")
    try:
        with FileLock(f"{path}.lock", timeout=0):
            yield
    except Timeout as error:
        raise StreamasrError(f"ipc://{path} is in use: a daemon is already running there") from error


@contextmanager
def bound(kind: int, endpoint: str) -> Iterator[zmq.Socket]:
    """Yield a bound socket. On the way out, what it has queued gets a moment to be sent."""
    scheme, _, address = endpoint.partition("://")
    if scheme not in ("ipc", "tcp") or not address or (address.startswith(("@", "*")) and scheme == "ipc"):
        raise StreamasrError(f"bad endpoint '{endpoint}': use ipc://PATH or tcp://127.0.0.1:PORT")
    with ExitStack() as stack:
        try:
            if scheme == "ipc":
                stack.enter_context(claimed(Path(address)))
            socket = stack.enter_context(stack.enter_context(zmq.Context()).socket(kind))
            socket.linger, socket.maxmsgsize, socket.ipv6 = LINGER_MS, MAX_MESSAGE_BYTES, "[" in address
            socket.bind(endpoint if scheme == "ipc" else loopback_only(endpoint))
            if scheme == "ipc":
                Path(address).chmod(0o600)
        except (zmq.ZMQError, OSError) as error:
            raise StreamasrError(f"cannot bind {endpoint}: {error}") from error
        yield socket
