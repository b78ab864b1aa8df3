"""Runs the conformer's graphs over new frames, on a cache of the earlier ones."""

from pathlib import Path

import numpy as np

from streamasr.acoustic.onnx_session import open_session
from streamasr.acoustic.parakeet.shape import MAX_FRAMES, Conformer
from streamasr.acoustic.scheduler import Stages, runner
from streamasr.units import Floats

CONTEXT = 64
"""How many earlier frames a pass attends to."""


class Cache:
    """What each layer computed for each frame. Frame 0 is at index CONTEXT, after the closed frames."""

    def __init__(self, shape: Conformer) -> None:
        self.memory = np.zeros((shape.num_hidden_layers, MAX_FRAMES, 2 * shape.hidden_size), np.float16)
        self.taps = np.zeros((shape.num_hidden_layers, MAX_FRAMES, shape.hidden_size), np.float16)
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

    def __init__(self, folder: Path, shape: Conformer, threads: int) -> None:
        self.shape = shape
        self._sessions = [open_session(folder / f"{name}.onnx", threads) for name in shape.stages]

    def encode(self, features: Floats, skip: int, cache: Cache, first: int) -> Floats:
        """Return (frames, units) log probabilities from frame `first` on, and cache those frames."""
        subsample, *halves, classify = self._sessions
        here, heads, result = CONTEXT + first, self.shape.num_attention_heads, []
        past = slice(max(first, CONTEXT - cache.closed), here)
        reach = slice(here - self.shape.conv_kernel_size // 2, here)

        def stages() -> Stages:
            (x,) = subsample.run(None, {"features": features, "skip": np.array([skip], np.int64)})
            new, keys = slice(here, here + len(x)), here - past.start + len(x)
            positions = np.tile(np.arange(len(x) - 1, -1, -1)[:, None] + np.arange(keys), (heads, 1, 1))
            places = {"distances": np.array([MAX_FRAMES + 1 - keys, MAX_FRAMES + len(x)]), "positions": positions}
            for attend, mix, memory, taps in zip(halves[::2], halves[1::2], cache.memory, cache.taps, strict=True):
                yield
                x, memory[new] = attend.run(None, {"x": x, "memory": memory[past], **places})
                yield
                x, taps[new] = mix.run(None, {"x": x, "taps": taps[reach]})
            result.extend(classify.run(None, {"x": x}))

        runner.get()(stages(), len(features) // self.shape.subsampling_factor)
        return result[0]
