"""Runs the conformer over new frames, on a cache of the earlier ones."""

import mmap
from collections.abc import Sequence
from functools import partial
from math import prod

import numpy as np

from streamasr.acoustic.neural.products import linear
from streamasr.acoustic.neural.scheduler import Stages, runner
from streamasr.acoustic.neural.team import Team
from streamasr.acoustic.parakeet.conformer import attend, begin, convolve
from streamasr.acoustic.parakeet.network import Network
from streamasr.acoustic.parakeet.shape import MAX_FRAMES, Conformer
from streamasr.acoustic.parakeet.subsampler import STRIDE, subsample
from streamasr.features.normalise import ENOUGH_FRAMES
from streamasr.units import Floats

CONTEXT = 64
"""How many earlier frames a pass attends to."""
ENOUGH = ENOUGH_FRAMES // STRIDE
"""Earlier utterances, which may be another speaker's, are attended to only so far as to make up so many frames."""
SUBSAMPLED_ROWS = 16
"""The subsampler's first layer takes 160 kB for each."""
SECTIONS = 3
"""The layers are run in so many equal sections. A later one may go further back in time than the one before."""


def untouched(shape: tuple[int, ...], kind: type) -> np.ndarray:
    """Return zeros that take memory only where they are used. numpy's own would come in huge pages."""
    return np.frombuffer(mmap.mmap(-1, prod(shape) * np.dtype(kind).itemsize, access=mmap.ACCESS_COPY), kind).reshape(
        shape
    )


class Cache:
    """What each layer computed for each frame. Frame 0 is at place CONTEXT, after the closed frames."""

    def __init__(self, shape: Conformer) -> None:
        layers, heads, size = shape.num_hidden_layers, shape.num_attention_heads, shape.hidden_size
        self.memory = untouched((layers, 2 * heads, MAX_FRAMES, size // heads), np.uint16)
        self.taps = untouched((layers, 1, MAX_FRAMES, size), np.uint16)
        self.inputs = untouched((SECTIONS + 1, MAX_FRAMES, size), np.float32)
        self._closed = self._own = 0

    def first_visible(self, frames: int) -> int:
        """Return the first place that may be attended to, with so many frames after the closed ones."""
        return CONTEXT - min(self._closed, max(self._own, ENOUGH - frames))

    def close(self, frames: int, following: int = 0) -> None:
        """Turn the first `frames` into context, so that those `following` them start at frame 0."""
        for layer in (*self.memory, *self.taps, self.inputs) if frames else ():
            layer[:, : CONTEXT + following] = layer[:, frames : frames + CONTEXT + following]
        self._closed, self._own = min(self._closed + frames, CONTEXT), self._own + frames

    def end_utterance(self, frames: int) -> None:
        """Close `frames`. Attention may look back past the boundary, but a convolution that did so
        would take the last word for unfinished, and write its ending again."""
        self.close(frames)
        self.taps[:, :, :CONTEXT] = self._own = 0

    def clear(self) -> None:
        self.end_utterance(0)
        self._closed = 0


class Encoder:
    """Shared by all streams, from any thread."""

    def __init__(self, network: Network, threads: int) -> None:
        self.shape, self._network, self._team = network.shape, network, Team(threads)

    def encode(self, features: Floats, skip: int, cache: Cache, firsts: Sequence[int]) -> Floats:
        """Return (frames, units) log probabilities from the last of the `firsts` on, and cache those frames.

        firsts: the frame at which each section begins; none after the one before.
        features: (mel frames, bands), normalised, from the first of them on, after `skip` frames of context.
        """
        network, here, frames = self._network, CONTEXT + firsts[0], -(-len(features) // STRIDE) - skip
        end, count = here + frames, len(network.layers)

        def listen(a: int, b: int) -> None:
            cache.inputs[0, here + a : here + b] = subsample(features, skip + a, skip + b, network.subsampler)

        def stages() -> Stages:
            self._team.share(listen, frames, SUBSAMPLED_ROWS)
            for section, first in enumerate(firsts):
                places, layers = (
                    slice(CONTEXT + first, end),
                    range(count * section // SECTIONS, count * (section + 1) // SECTIONS),
                )
                cache.inputs[section + 1, places] = cache.inputs[section, places]
                yield from self._section(cache.inputs[section + 1, places], layers, cache, first)

        runner.get()(stages(), end - CONTEXT - firsts[-1])
        logits = linear(cache.inputs[-1, CONTEXT + firsts[-1] : end], network.head)
        logits -= logits.max(axis=1, keepdims=True)
        return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))

    def _section(self, x: Floats, numbers: range, cache: Cache, first: int) -> Stages:
        """Take `x`, the frames from `first` on, through these layers."""
        layers, queries = self._network.layers, np.empty_like(x)
        start, here, end = max(first, cache.first_visible(first + len(x))), CONTEXT + first, CONTEXT + first + len(x)

        def move_to(number: int, a: int, b: int) -> None:
            if number - 1 in numbers:
                convolve(x[a:b], layers[number - 1].convolution, cache.taps[number - 1], here + a, end)
            if number in numbers:
                begin(x[a:b], layers[number].opening, queries[a:b], cache.memory[number], here + a)

        def look_around(number: int, a: int, b: int) -> None:
            memory, taps = cache.memory[number], cache.taps[number]
            attend(x[a:b], layers[number].attention, queries[a:b], memory, taps, start, here + a, end)

        for number in numbers:
            for stage in move_to, look_around:
                self._team.share(partial(stage, number), len(x))
                yield
        self._team.share(partial(move_to, numbers.stop), len(x))
