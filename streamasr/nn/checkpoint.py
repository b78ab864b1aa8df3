"""Reads layers from a safetensors file, one tensor at a time."""

from pathlib import Path

import numpy as np
from safetensors import safe_open

from streamasr.nn.layers import Norm, Projection
from streamasr.nn.products import Linear, pack
from streamasr.units import Floats


class Checkpoint:
    def __init__(self, path: Path) -> None:
        import ml_dtypes  # noqa: F401  It teaches numpy bfloat16, and takes most of a second to load.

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

    def norm(self, name: str, gain: Floats | float = 1.0) -> Norm:
        weight, bias = self.affine(name)
        return Norm(weight * gain, bias * gain)

    def linear(self, name: str, gain: float = 1.0) -> Linear:
        weight, bias = self.affine(name)
        return pack(weight.reshape(len(weight), -1) * gain, bias * gain)

    def projection(self, norm: str, *names: str) -> Projection:
        """A layer norm, then the named linear layers side by side.

        Channels with small weights tend to carry the large activations, so half of each channel's weight
        scale moves into the norm, which evens out both before they are quantised.
        """
        weights, biases = zip(*map(self.affine, names), strict=True)
        bias = np.concatenate(biases)
        weight = np.concatenate(weights).reshape(bias.size, -1)
        gain = np.sqrt(np.sqrt(np.square(weight).mean(axis=0)) + 1e-4)
        return Projection(self.norm(norm, gain), pack(weight / gain, bias))
