"""Gives back to the system the memory that the daemon has freed, or will not need soon. It needs glibc."""

import ctypes
import mmap
import platform
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from streamasr.nn.weights import WEIGHTS

TRIM_SECONDS, REST_SECONDS = 2.0, 300.0
CODE = re.compile(rb"^(\w+)-(\w+) r-xp \S+ \S+ \S+ +/", re.MULTILINE)
MODEL = re.compile(rb"^(\w+)-(\w+) .*/" + re.escape(WEIGHTS.encode()) + b"$", re.MULTILINE)
"""Lines of /proc/self/maps. Neither kind of page is ever written or unmapped."""


def release(libc: ctypes.CDLL, mappings: re.Pattern[bytes]) -> None:
    """A page comes back from its file when it is next read."""
    for match in mappings.finditer(Path("/proc/self/maps").read_bytes()):
        start, end = (int(address, 16) for address in match.groups())
        libc.madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED)


def tend(state: Callable[[], str], ended: threading.Event) -> None:
    """glibc keeps what is freed below a block still in use, such as the frames of a huge message. This goes by
    the clock because ZeroMQ drops some messages, unfinished ones among them, without ever showing them to us."""
    libc, loaded, paused_seconds = ctypes.CDLL(None), False, 0.0
    while not ended.wait(TRIM_SECONDS):
        libc.malloc_trim(0)
        if not loaded and (loaded := state() != "loading"):
            release(libc, CODE)  # Most of it is the compiler's.
        paused_seconds = paused_seconds + TRIM_SECONDS if state() == "paused" else 0.0
        if paused_seconds >= REST_SECONDS:
            release(libc, MODEL)
            paused_seconds = 0.0


@contextmanager
def tended_memory(state: Callable[[], str]) -> Iterator[None]:
    ended = threading.Event()
    if platform.libc_ver()[0] == "glibc":
        threading.Thread(target=tend, args=[state, ended], name="memory", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
