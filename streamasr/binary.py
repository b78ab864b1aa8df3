"""Reads binary files that may be damaged."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from streamasr.errors import StreamasrError

MAX_BYTES = 1 << 30


class Cursor:
    """Raises ValueError where the data runs out. `order` is numpy's sign for the byte order."""

    def __init__(self, data: bytes) -> None:
        self.data, self.at, self.order = data, 0, "<"

    def take(self, count: int) -> bytes:
        if not 0 <= count <= len(self.data) - self.at:
            raise ValueError("it ends too soon")
        self.at += count
        return self.data[self.at - count : self.at]

    def until(self, end: bytes) -> bytes:
        return self.take(self.data.index(end, self.at) + len(end) - self.at)[: -len(end)]

    def array(self, kind: DTypeLike, *shape: int) -> np.ndarray:
        dtype = np.dtype(kind).newbyteorder(self.order)  # type: ignore[arg-type]
        if min(shape) < 0:
            raise ValueError("it counts less than nothing")
        return np.frombuffer(self.take(prod(shape) * dtype.itemsize), dtype).reshape(shape).astype(kind)

    def number(self, kind: str = "i4") -> int:
        return int(self.array(kind, 1)[0])


@contextmanager
def reading(path: Path, what: str) -> Iterator[Cursor]:
    """In the block, a ValueError or a failed look-up means that the file is not a valid `what`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise StreamasrError(f"{path} is over the limit of {MAX_BYTES >> 20} MB")
        yield Cursor(path.read_bytes())
    except OSError as error:
        raise StreamasrError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, LookupError, OverflowError) as error:
        raise StreamasrError(f"{path} is not a valid {what}: {error}") from error
