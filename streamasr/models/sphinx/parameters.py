"""Reads a Sphinx model's arrays: Gaussians, mixture weights, transitions and the feature transform."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import log
from pathlib import Path

import numpy as np

from streamasr.binary import Cursor, reading
from streamasr.units import Floats

BYTE_ORDER_MARK = 0x11223344
DUMP_STEP = 1024 * log(1.0001)
"""What one step of a weight in `sendump` takes from its natural log."""


@contextmanager
def parameter_file(path: Path) -> Iterator[Cursor]:
    with reading(path, "Sphinx parameter file") as cursor:
        cursor.until(b"endhdr\n")
        cursor.order = "<" if cursor.number() == BYTE_ORDER_MARK else ">"
        yield cursor


def read_cube(path: Path) -> Floats:
    with parameter_file(path) as cursor:
        cube = cursor.array("f4", *cursor.array("i4", 4)[:3].tolist())
        if not cube.size or not (abs(cube) < 1e30).all():
            raise ValueError("it is empty, or holds numbers out of range")
        return cube


def read_shares(path: Path) -> Floats:
    """Return counts as shares of their rows."""
    counts = np.maximum(read_cube(path), 0)
    return counts / counts.sum(axis=2, keepdims=True).clip(np.float32(1e-30))


def read_gaussians(path: Path) -> tuple[Floats, list[int]]:
    """Return (codebooks, Gaussians, features) means or variances, and the number of features in each stream."""
    with parameter_file(path) as cursor:
        books, streams, gaussians = cursor.array("i4", 3).tolist()
        widths = cursor.array("i4", streams + 1)[:-1].tolist()
        if min(books, gaussians, *widths) < 1:
            raise ValueError("it is empty")
        parts = np.hsplit(
            cursor.array("f4", books, gaussians * sum(widths)), gaussians * np.cumsum(widths[:-1], dtype=int)
        )
        return np.dstack([part.reshape(books, gaussians, -1) for part in parts]), widths


def read_dump(path: Path, streams: int, gaussians: int, senones: int) -> Floats:
    """Return the (senones, streams, Gaussians) mixture weights of a `sendump`: bytes, or halves of bytes that
    index a table of them."""
    with reading(path, "Sphinx sendump") as cursor:
        cursor.order, header = "<" if cursor.data[0] or cursor.data[1] else ">", dict[bytes, bytes]()
        while size := cursor.number():
            key, _, header[key] = cursor.take(size).rstrip(b"\0").partition(b" ")
        if not int(header.get(b"cluster_count", 0)):
            steps = cursor.array("u1", streams, *cursor.array("i4", 2).tolist())
        elif int(header.get(b"cluster_bits", 8)) == 4:
            table, pairs = cursor.array("u1", 16), cursor.array("u1", streams, gaussians, (senones + 1) // 2, 1)
            steps = table[np.concatenate([pairs & 15, pairs >> 4], axis=3).reshape(streams, gaussians, -1)]
        else:
            raise ValueError("its clusters are not of four bits")
        return np.exp(np.float32(-DUMP_STEP) * steps[..., :senones]).transpose(2, 0, 1)
