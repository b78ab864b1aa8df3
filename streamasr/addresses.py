"""Where a daemon's sockets are by default."""

import ipaddress
import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

from streamasr.errors import StreamasrError

HAS_IPC = os.name != "nt"
LOOPBACK_ENDPOINTS = {name: f"tcp://127.0.0.1:{port}" for port, name in enumerate(["pub", "control", "streams"], 27750)}


def runtime_directory() -> Path:
    """Return our folder in the user's runtime directory, made if need be, that no other user can enter."""
    session = Path(os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}")
    known = session.is_dir() or "XDG_RUNTIME_DIR" in os.environ
    folder = session / "streamasr" if known else Path(tempfile.gettempdir(), f"streamasr-{os.getuid()}")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid():
        raise StreamasrError(f"{folder} is a link or belongs to another user: remove it, or set XDG_RUNTIME_DIR")
    folder.chmod(0o700)
    return folder


def default_endpoint(name: str) -> str:
    return f"ipc://{runtime_directory() / name}" if HAS_IPC else LOOPBACK_ENDPOINTS[name]


def needs_own_key(endpoint: str) -> bool:
    """Any user of the machine can reach a port, so where ports are the default, they take the user's own key."""
    return not HAS_IPC and endpoint in LOOPBACK_ENDPOINTS.values()


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    return False


def host_and_port(address: str) -> tuple[str, int]:
    host, _, port = address.removeprefix("tcp://").rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise StreamasrError(f"bad address '{address}': use HOST:PORT, such as 127.0.0.1:2700")
    return host.strip("[]"), int(port)
