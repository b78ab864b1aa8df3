"""Binds the daemon's sockets once only, and asks for keys wherever other machines can reach them."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import zmq
from filelock import FileLock, Timeout
from zmq.auth.thread import ThreadAuthenticator

from streamasr.addresses import host_and_port, is_loopback, needs_own_key
from streamasr.errors import StreamasrError
from streamasr.keys import admitted, local_key, server_key

MAX_MESSAGE_BYTES = 1 << 20
MAX_SUBSCRIPTION_BYTES = 1 << 10
"""ZeroMQ keeps a node of a tree for each byte of a subscription. CURVE's handshake must fit in this too."""
KEPT_FRAMES = 3
"""A sender's identity, its message, and one more to show that there were too many."""
LINGER_MS, QUEUED_MESSAGES = 1000, 64


class Doorkeeper:
    """Looks each key up as it is presented, so that keys are added and revoked with no restart."""

    def callback(self, domain: str, key: bytes) -> bool:
        try:
            return key in admitted().values()
        except OSError as error:  # It would end the authenticator's thread, and nobody would be admitted again.
            logging.getLogger(__name__).error("a client is refused, because the keys cannot be read: %s", error)
            return False


def needs_key(endpoint: str, secure: bool) -> bool:
    host = endpoint.removeprefix("tcp://").rpartition(":")[0]
    if needs_own_key(endpoint):
        local_key()
    elif not endpoint.startswith("tcp://") or (is_loopback(host) and not secure):
        return False
    if not admitted():
        raise StreamasrError(
            f"refusing to bind {endpoint} with no authentication: make a client's key with `streamasr keys NAME`"
        )
    return True


@contextmanager
def guarded(socket: zmq.Socket) -> Iterator[None]:
    """Encrypt with CURVE, and admit only listed keys."""
    authenticator = ThreadAuthenticator(socket.context)
    authenticator.configure_curve_callback(credentials_provider=Doorkeeper())
    authenticator.start()
    try:
        socket.curve_publickey, socket.curve_secretkey = server_key()
        socket.curve_server = True
        yield
    finally:
        socket.close()  # With no authenticator, ZeroMQ would admit any key.
        authenticator.stop()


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
def bound(kind: int, endpoint: str, secure: bool = False) -> Iterator[zmq.Socket]:
    """Yield a bound socket. On the way out, what it has queued gets a moment to be sent."""
    scheme, _, address = endpoint.partition("://")
    if scheme not in ("ipc", "tcp") or not address or (address.startswith(("@", "*")) and scheme == "ipc"):
        raise StreamasrError(f"bad endpoint '{endpoint}': use ipc://PATH or tcp://HOST:PORT")
    if scheme == "tcp" and not address.endswith(":*"):
        host_and_port(endpoint)  # ZeroMQ would take port 99999 for 34463, and 80x for 80.
    with ExitStack() as stack:
        try:
            if scheme == "ipc":
                stack.enter_context(claimed(Path(address)))
            socket = stack.enter_context(stack.enter_context(zmq.Context()).socket(kind))
            socket.linger, socket.ipv6 = LINGER_MS, "[" in address
            socket.maxmsgsize = MAX_SUBSCRIPTION_BYTES if kind == zmq.XPUB else MAX_MESSAGE_BYTES
            socket.rcvhwm, socket.tcp_keepalive = QUEUED_MESSAGES, 1
            if needs_key(endpoint, secure):
                stack.enter_context(guarded(socket))
            socket.bind(endpoint.replace("tcp://localhost:", "tcp://127.0.0.1:"))
            if scheme == "ipc":
                Path(address).chmod(0o600)
        except (zmq.ZMQError, OSError) as error:
            raise StreamasrError(f"cannot bind {endpoint}: {error}") from error
        yield socket


def receive(socket: zmq.Socket) -> list[bytes]:
    """Return a message's first few frames, and drop the rest. ZeroMQ limits their size, but not their number."""
    frames = [socket.recv()]
    while socket.rcvmore:
        frame = socket.recv()
        if len(frames) < KEPT_FRAMES:
            frames.append(frame)
    return frames
