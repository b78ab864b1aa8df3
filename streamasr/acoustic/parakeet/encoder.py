"""Runs the conformer over new frames, on a cache of the earlier ones."""

from functools import partial

import numpy as np

from streamasr.acoustic.neural.products import linear
from streamasr.acoustic.neural.scheduler import Stages, runner
from streamasr.acoustic.neural.team import Team
from streamasr.acoustic.parakeet.conformer import attend, begin, convolve
from streamasr.acoustic.parakeet.network import Network
from streamasr.acoustic.parakeet.shape import MAX_FRAMES, Conformer
from streamasr.acoustic.parakeet.subsampler import STRIDE, subsample
from streamasr.units import Floats

CONTEXT = 64
"""How many earlier frames a pass attends to."""


class Cache:
    """What each layer computed for each frame. Frame 0 is at place CONTEXT, after the closed frames."""

    def __init__(self, shape: Conformer) -> None:
        layers, heads, size = shape.num_hidden_layers, shape.num_attention_heads, shape.hidden_size
        self.memory = np.zeros((layers, 2 * heads, MAX_FRAMES, size // heads), np.uint16)
        self.taps = np.zeros((layers, 1, MAX_FRAMES, size), np.uint16)
        self.closed = 0

    def close(self, frames: int, following: int = 0) -> None:
        """Turn the first `frames` into context, so that those `following` them start at frame 0."""
        for layer in (*self.memory, *self.taps) if frames else ():
            layer[:, : CONTEXT + following] = layer[:, frames : frames + CONTEXT + following]
        self.closed = min(self.closed + frames, CONTEXT)

    def end_utterance(self, frames: int) -> None:
        """Close `frames`. Attention may look back past the boundary, but a convolution that did so
        would take the last word for unfinished, and write its ending again."""
        self.close(frames)
        self.taps[:, :, :CONTEXT] = 0

    def clear(self) -> None:
        self.end_utterance(0)
        self.closed = 0


class Encoder:
    """Shared by all streams, from any thread."""

    def __init__(self, network: Network, threads: int) -> None:
        self.shape, self._network, self._team = network.shape, network, Team(threads)

    def encode(self, features: Floats, skip: int, cache: Cache, first: int) -> Floats:
        """Return (frames, units) log probabilities from frame `first` on, and cache those frames.

        features: (mel frames, bands), normalised. skip: how many leading frames are only the subsampler's context.
        """
        network, frames = self._network, -(-len(features) // STRIDE) - skip
        start, here, end = max(first, CONTEXT - cache.closed), CONTEXT + first, CONTEXT + first + frames
        x, queries = np.empty((2, frames, self.shape.hidden_size), np.float32)

        def finish_and_begin(number: int, a: int, b: int) -> None:
            if number:
                convolve(x[a:b], network.layers[number - 1].convolution, cache.taps[number - 1], here + a, end)
            else:
                x[a:b] = subsample(features, skip + a, skip + b, network.subsampler)
            if number < len(network.layers):
                begin(x[a:b], network.layers[number].opening, queries[a:b], cache.memory[number], here + a)

        def look_around(number: int, a: int, b: int) -> None:
            memory, taps = cache.memory[number], cache.taps[number]
            attend(x[a:b], network.layers[number].attention, queries[a:b], memory, taps, start, here + a, end)

        def stages() -> Stages:
            for number in range(len(network.layers)):
                for stage in finish_and_begin, look_around:
                    self._team.share(partial(stage, number), frames)
                    yield
            self._team.share(partial(finish_and_begin, len(network.layers)), frames)

        runner.get()(stages(), frames)
        logits = linear(x, network.head)
        logits -= logits.max(axis=1, keepdims=True)
        return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))
