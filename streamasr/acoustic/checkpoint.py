"""Reads a safetensors file one tensor at a time."""

from pathlib import Path

import numpy as np
from safetensors import safe_open

from streamasr.units import Floats


class Checkpoint:
    def __init__(self, path: Path) -> None:
        self._path = path

    def __getitem__(self, name: str) -> Floats:
        # The file is mapped; opening it anew for each tensor keeps what was read out of resident memory.
        with safe_open(self._path, "numpy") as tensors:
            return tensors.get_tensor(name).astype(np.float32)

    def affine(self, name: str) -> tuple[Floats, Floats]:
        """Return a layer's weight and bias. A layer built without a bias gets zeros."""
        weight = self[f"{name}.weight"]
        with safe_open(self._path, "numpy") as tensors:
            names = tensors.keys()
        return weight, self[f"{name}.bias"] if f"{name}.bias" in names else np.zeros(len(weight), np.float32)
