"""Gives freed memory back to the system."""

import ctypes
import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager

TRIM_SECONDS = 2.0


@contextmanager
def trimmed_heap() -> Iterator[None]:
    """glibc keeps what is freed below a block still in use, such as the frames of a huge message. This goes by
    the clock because ZeroMQ drops some messages, unfinished ones among them, without ever showing them to us."""
    ended = threading.Event()

    def trim() -> None:
        libc = ctypes.CDLL(None)
        while not ended.wait(TRIM_SECONDS):
            libc.malloc_trim(0)

    if platform.libc_ver()[0] == "glibc":
        threading.Thread(target=trim, name="heap", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
