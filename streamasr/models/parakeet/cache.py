"""What one stream's passes leave for the next."""

import mmap
from math import prod

import numpy as np

from streamasr.features.normalise import ENOUGH_FRAMES
from streamasr.models.parakeet.shape import MAX_FRAMES, Conformer
from streamasr.models.parakeet.subsampler import STRIDE

CONTEXT = 64
"""How many earlier frames a pass attends to."""
ENOUGH = ENOUGH_FRAMES // STRIDE
"""Earlier utterances, which may be another speaker's, are attended to only so far as to make up so many frames."""
SECTIONS = 3
"""The layers are run in so many equal sections. A later one may go further back in time than the one before."""


def untouched(shape: tuple[int, ...], kind: type) -> np.ndarray:
    """Return zeros that take memory only where they are used. numpy's own would come in huge pages."""
    pages = mmap.mmap(-1, prod(shape) * np.dtype(kind).itemsize, access=mmap.ACCESS_COPY)
    return np.frombuffer(pages, kind).reshape(shape)


class Cache:
    """What each layer computed for each frame. Frame 0 is at place CONTEXT, after the settled frames.

    memory: keys and values. taps: the convolution's inputs. inputs: each section's, and the last one's outputs.
    lower: the last pass's outputs of the layer that tells speakers apart.
    """

    def __init__(self, shape: Conformer) -> None:
        layers, heads, size = shape.num_hidden_layers, shape.num_attention_heads, shape.hidden_size
        self.memory = untouched((layers, 2 * heads, MAX_FRAMES, size // heads), np.uint16)
        self.taps = untouched((layers, 1, MAX_FRAMES, size), np.uint16)
        self.inputs = untouched((SECTIONS + 1, MAX_FRAMES, size), np.float32)
        self.lower = untouched((MAX_FRAMES, size), np.float32)
        self._settled = self._own = 0
        self._anchor_reach = 0

    def first_visible(self, frames: int) -> int:
        """Return the first place that may be attended to, with so many frames after the settled ones."""
        wanted = ENOUGH - frames
        if self._anchor_reach:
            wanted = CONTEXT * (self._own + frames <= self._anchor_reach)
        return CONTEXT - min(self._settled, max(self._own, wanted))

    def context(self) -> np.ndarray:
        """Return a copy of the settled frames' keys and values."""
        return self.memory[:, :, CONTEXT - self._settled : CONTEXT].copy()

    def anchor(self, context: np.ndarray, reach: int) -> None:
        """If nothing has been heard that could serve, take this context for a segment of up to `reach` frames."""
        if not self._settled:
            self._settled, self._anchor_reach = context.shape[2], reach
            self.memory[:, :, CONTEXT - self._settled : CONTEXT] = context

    def settle(self, frames: int, following: int = 0) -> None:
        """Turn the first `frames` into context, so that those `following` them start at frame 0."""
        for layer in (*self.memory, *self.taps, self.inputs) if frames else ():
            layer[:, : CONTEXT + following] = layer[:, frames : frames + CONTEXT + following]
        self._settled, self._own = min(self._settled + frames, CONTEXT), self._own + frames

    def end_segment(self, frames: int) -> None:
        """Settle `frames`. Attention may look back past the boundary, but a convolution that did so
        would take the last word for unfinished, and write its ending again."""
        self.settle(frames)
        self.taps[:, :, :CONTEXT] = self._own = self._anchor_reach = 0

    def clear(self) -> None:
        self.end_segment(0)
        self._settled = 0
