"""What the encoder's frames say of the voice in them.

The outputs of one low layer are projected on the directions in which speakers differ most, and one speaker's sounds
least. A voice is a direction there: that of the sum of its frames. tools/train_speakers.py fits the projection.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from streamasr.features.frames import product
from streamasr.units import Floats

WEIGHTS = Path(__file__).with_name("projection.safetensors")
LAYER = 6
"""Counted from 1. Lower layers describe the sound, and higher ones the words."""


class Projection(NamedTuple):
    """mean: (size,) of the layer's outputs. matrix: (size, dimensions)."""

    mean: Floats
    matrix: Floats

    @classmethod
    def load(cls) -> Projection:
        return cls(**{name: values.astype(np.float32) for name, values in load_file(WEIGHTS).items()})

    def __call__(self, outputs: Floats) -> Floats:
        return product(outputs - self.mean, self.matrix)


class Voices(NamedTuple):
    """Of each of some stretches of speech: the (stretches, dimensions) sums of their frames, and how many those are."""

    sums: np.ndarray
    frames: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence[Voices]) -> Voices:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def at(self, index: np.ndarray | slice) -> Voices:
        return Voices(self.sums[index], self.frames[index])

    def weighted(self, weights: np.ndarray) -> Voices:
        return Voices(self.sums * weights[:, None], self.frames * weights)

    def pooled(self, groups: np.ndarray) -> Voices:
        """Return the voice of each group of stretches. groups: (stretches,) numbers from 0."""
        return Voices(totals(self.sums, groups), totals(self.frames, groups))


def totals(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    sums = np.zeros((groups.max(initial=-1) + 1, *values.shape[1:]))
    np.add.at(sums, groups, values)
    return sums


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9)
