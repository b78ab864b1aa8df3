"""Where a daemon's sockets are by default."""

import os
import stat
import tempfile
from pathlib import Path

from streamasr.errors import StreamasrError


def runtime_directory() -> Path:
    """Return our folder in the user's runtime directory, made if need be, that no other user can enter."""
    if os.name == "nt":
        raise StreamasrError("Windows has no ipc sockets: set 'pub' and 'control' to tcp://127.0.0.1:PORT")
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
    return f"ipc://{runtime_directory() / name}"
