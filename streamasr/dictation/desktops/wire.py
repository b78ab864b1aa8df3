"""The two things that a client with no window can ask of a Wayland compositor: its keymap, and when input comes."""

import os
import socket
import struct
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

from streamasr.errors import StreamasrError

DISPLAY = 1
SYNC, GET_REGISTRY, BIND, GET_KEYBOARD, GET_IDLE_NOTIFICATION = 0, 1, 0, 1, 1
GLOBAL = CAPABILITIES = KEYMAP = IDLED = 0
HAS_KEYBOARD = 2
HEADER = struct.Struct("=II")
REPLY_SECONDS = 5
IDLE_MS = 50


def words(*values: int) -> bytes:
    return struct.pack(f"={len(values)}I", *values)


class Connection:
    """Each request and event is an object's id, a size and an opcode, and then arguments in 32-bit words."""

    def __init__(self) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(REPLY_SECONDS)
        self.descriptors: list[int] = []
        self._ids, self._buffer = count(DISPLAY + 1), b""
        self._globals: dict[bytes, bytes] = {}

    def open(self) -> None:
        self.socket.connect(str(Path(os.environ.get("XDG_RUNTIME_DIR", ""), os.environ["WAYLAND_DISPLAY"])))
        self._registry = self.create(DISPLAY, GET_REGISTRY)
        for body in self.replies(self._registry, GLOBAL):  # A number, an interface's name, and a version.
            self._globals.setdefault(body[8:].partition(b"\0")[0], body[:-4])

    def close(self) -> None:
        self.socket.close()
        for descriptor in self.descriptors:
            os.close(descriptor)

    def create(self, target: int, opcode: int, before: bytes = b"", after: bytes = b"") -> int:
        """Send a request that makes an object, with its other arguments around the new id."""
        made = next(self._ids)
        body = before + words(made) + after
        self.socket.sendall(HEADER.pack(target, (HEADER.size + len(body)) << 16 | opcode) + body)
        return made

    def bind(self, interface: bytes) -> int:
        if interface not in self._globals:
            raise ConnectionError(f"it has no {interface.decode()}")
        return self.create(self._registry, BIND, self._globals[interface] + words(1))

    def _read(self, size: int) -> bytes:
        while len(self._buffer) < size:
            data, descriptors, *_ = socket.recv_fds(self.socket, 4096, 8)
            if not data:
                raise ConnectionError("it hung up")
            self._buffer += data
            self.descriptors += descriptors
        data, self._buffer = self._buffer[:size], self._buffer[size:]
        return data

    def events(self) -> Iterator[tuple[int, int, bytes]]:
        while True:
            sender, word = HEADER.unpack(self._read(HEADER.size))
            yield sender, word & 0xFFFF, self._read((word >> 16) - HEADER.size)

    def replies(self, target: int, opcode: int) -> list[bytes]:
        """Return the arguments of the events of one kind that the requests so far have caused."""
        done, found = self.create(DISPLAY, SYNC), []
        for sender, kind, body in self.events():
            if sender == done:
                break
            if (sender, kind) == (target, opcode):
                found.append(body)
        return found


def read_keymap() -> bytes:
    """Return the XKB keymap that windows have now."""
    try:
        with closing(Connection()) as link:
            link.open()
            seat = link.bind(b"wl_seat")
            if not any(struct.unpack("=I", body)[0] & HAS_KEYBOARD for body in link.replies(seat, CAPABILITIES)):
                raise ConnectionError("it has no keyboard")
            for body in link.replies(link.create(seat, GET_KEYBOARD), KEYMAP):
                _, size = struct.unpack("=II", body)
                return os.pread(link.descriptors[0], size, 0)
            raise ConnectionError("it sent none")
    except OSError as error:
        raise StreamasrError(f"cannot get the keyboard layout from the compositor: {error}") from error


def watch_input(seen: Callable[[float], None]) -> None:
    """Call `seen` with the monotonic times at which bursts of input begin and end, where the compositor tells."""

    def watch() -> None:
        with suppress(OSError), closing(Connection()) as link:
            link.open()
            seat, notifier = link.bind(b"wl_seat"), link.bind(b"ext_idle_notifier_v1")
            notification = link.create(notifier, GET_IDLE_NOTIFICATION, after=words(IDLE_MS, seat))
            link.socket.settimeout(None)
            for sender, opcode, _ in link.events():
                if sender == notification:
                    seen(time.monotonic() - (IDLE_MS / 1000 if opcode == IDLED else 0))

    threading.Thread(target=watch, daemon=True).start()
