"""The secrets that admit clients. They are kept beside the settings, in files that only the user can read."""

import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import platformdirs
import zmq

from streamasr.errors import StreamasrError
from streamasr.outputs import OutputExists, Outputs
from streamasr.textfiles import read_text

KEY_FIELDS = "public", "secret", "server"


def key_folder() -> Path:
    folder = platformdirs.user_config_path("streamasr") / "keys"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def kept(path: Path, make: Callable[[], str]) -> str:
    """Return the file's text, after making it if there is none. It appears whole, and is never replaced."""
    if not path.exists():
        with suppress(OutputExists):
            Outputs().write(path, make().encode(), private=True)
    return read_text(path)


def token() -> str:
    if not (found := kept(key_folder() / "token", secrets.token_urlsafe).strip()):
        raise StreamasrError(f"{key_folder() / 'token'} is empty: delete it to get a new token")
    return found


def new_pair() -> str:
    return "public {}\nsecret {}\n".format(*(key.decode() for key in zmq.curve_keypair()))


def read_key(path: Path, fields: tuple[str, ...] = KEY_FIELDS) -> list[bytes]:
    found = dict(re.findall(r"^\s*(\w+) ([!-~]{40})\s*$", read_text(path), re.MULTILINE))
    if not found.keys() >= set(fields):
        raise StreamasrError(f"{path} is not a key from `streamasr keys`")
    return [found[field].encode() for field in fields]


def server_key() -> list[bytes]:
    kept(key_folder() / "server", new_pair)
    return read_key(key_folder() / "server", KEY_FIELDS[:2])


def listing(name: str) -> Path:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise StreamasrError(f"'{name}' will not do for a key's name: use letters, digits, dots and dashes")
    return key_folder() / f"{name}.client"


def admit(name: str, path: Path) -> Path:
    """Write a client's key to `path`, unless it is there, and list it."""
    if listing(name).exists() and not (path.exists() and read_key(path)[0] == listing(name).read_bytes()):
        raise StreamasrError(f"there is already a key named '{name}': revoke it first")
    kept(path, lambda: f"{new_pair()}server {server_key()[0].decode()}\n")
    kept(listing(name), read_key(path)[0].decode)
    return path


def admitted() -> dict[str, bytes]:
    return {path.stem: path.read_bytes() for path in sorted(key_folder().glob("*.client"))}


def local_key() -> Path:
    path = key_folder() / "local.key"
    return path if path.exists() else admit("local", path)
