"""Stores a network's records in the cache, so that loading maps their arrays and copies nothing."""

from math import prod
from pathlib import Path

import msgspec
import numpy as np

WEIGHTS, ALIGNMENT = "network.weights", 64
Place = tuple[int, str, tuple[int, ...]]
"""An array's first byte in the file of weights, its type and its shape."""


def save_weights(network: object, folder: Path) -> None:
    """The index holds the records' fields in order, and no name of a class or module."""
    with (folder / WEIGHTS).open("wb") as file:

        def place(array: np.ndarray) -> Place:
            start = file.seek(-file.tell() % ALIGNMENT, 1)
            file.write(array.tobytes())
            return start, array.dtype.str, array.shape

        (folder / "network.json").write_bytes(msgspec.json.encode(network, enc_hook=place))


def load_weights[T](folder: Path, kind: type[T]) -> T:
    weights = np.asarray(np.memmap(folder / WEIGHTS, mode="c"))

    def array(_: type, place: Place) -> np.ndarray:
        start, dtype, shape = place
        return np.frombuffer(weights, dtype, prod(shape), start).reshape(shape)

    return msgspec.json.decode((folder / "network.json").read_bytes(), type=kind, dec_hook=array)
