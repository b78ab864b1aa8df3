"""Stores a network's records in the cache, so that loading maps their arrays and copies nothing."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

ALIGNMENT = 64


def save_weights(network: object, folder: Path) -> None:
    buffers: list[pickle.PickleBuffer] = []
    records, places = pickle.dumps(network, protocol=5, buffer_callback=buffers.append), []
    with (folder / "network.weights").open("wb") as file:
        for buffer in buffers:
            start = file.seek(-file.tell() % ALIGNMENT, 1)
            places.append(slice(start, start + file.write(buffer.raw())))
    (folder / "network.pickle").write_bytes(pickle.dumps((records, places)))


def load_weights(folder: Path) -> Any:
    """`folder` is one that we converted ourselves; no pickle comes from a download."""
    records, places = pickle.loads((folder / "network.pickle").read_bytes())
    weights = np.asarray(np.memmap(folder / "network.weights", mode="c"))
    return pickle.loads(records, buffers=[weights[place] for place in places])
