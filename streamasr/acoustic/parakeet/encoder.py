"""Runs the conformer's graph over new frames, on a cache of the earlier ones."""

from pathlib import Path

import numpy as np

from streamasr.acoustic.onnx_session import open_session
from streamasr.acoustic.parakeet.shape import MAX_FRAMES, Conformer
from streamasr.units import Floats

CONTEXT = 64
"""How many earlier frames a pass attends to."""


class Cache:
    """What each layer computed for each frame. Frame 0 is at index CONTEXT, after the closed frames."""

    def __init__(self, shape: Conformer) -> None:
        self.memory = np.zeros((shape.num_hidden_layers, MAX_FRAMES, 2 * shape.hidden_size), np.float32)
        self.taps = np.zeros((shape.num_hidden_layers, MAX_FRAMES, shape.hidden_size), np.float32)
        self.closed = 0

    def close(self, frames: int, following: int = 0) -> None:
        """Turn the first `frames` into context, so that those `following` them start at frame 0."""
        for layer in *self.memory, *self.taps:
            layer[: CONTEXT + following] = layer[frames : frames + CONTEXT + following]
        self.closed = min(self.closed + frames, CONTEXT)

    def end_utterance(self, frames: int) -> None:
        """Close `frames`. Attention may look back past the boundary, but a convolution that did so
        would take the last word for unfinished, and write its ending again."""
        self.close(frames)
        self.taps[:, :CONTEXT] = 0

    def clear(self) -> None:
        self.end_utterance(0)
        self.closed = 0


class Encoder:
    """Shared by all streams, from any thread."""

    def __init__(self, graph: Path, shape: Conformer, threads: int) -> None:
        self.shape = shape
        self._session = open_session(graph, threads)

    def encode(self, features: Floats, skip: int, cache: Cache, first: int) -> Floats:
        """Return (frames, units) log probabilities from frame `first` on, and cache those frames."""
        here = CONTEXT + first
        past = slice(max(first, CONTEXT - cache.closed), here)
        reach = slice(here - self.shape.conv_kernel_size // 2, here)
        inputs = {"features": features, "skip": np.array([skip], np.int64)}
        for n in range(self.shape.num_hidden_layers):
            inputs[f"memory_{n}"], inputs[f"taps_{n}"] = cache.memory[n, past], cache.taps[n, reach]
        scores, *layers = self._session.run(None, inputs)
        new = slice(here, here + len(scores))
        for n in range(self.shape.num_hidden_layers):
            cache.memory[n, new], cache.taps[n, new] = layers[2 * n : 2 * n + 2]
        return scores
