"""Runs the conformer over new frames, on a cache of the earlier ones."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from streamasr.models.parakeet.cache import CONTEXT, SECTIONS, Cache
from streamasr.models.parakeet.conformer import attend, begin, convolve
from streamasr.models.parakeet.network import Network
from streamasr.models.parakeet.subsampler import STRIDE, subsample
from streamasr.nn.products import linear
from streamasr.nn.scheduler import RunPass, Stages, run_alone
from streamasr.nn.thread_pool import ThreadPool
from streamasr.speakers.voices import LAYER
from streamasr.units import Floats

SUBSAMPLED_ROWS = 16
"""The subsampler's first layer takes 160 kB for each."""


class Encoder:
    """Shared by all streams, from any thread."""

    def __init__(self, network: Network, threads: int) -> None:
        self.shape, self._network, self._pool = network.shape, network, ThreadPool(threads)

    def encode(
        self, features: Floats, skip: int, cache: Cache, firsts: Sequence[int], run_pass: RunPass = run_alone
    ) -> Floats:
        """Return the output layer's (frames, size) values from the last of the `firsts` on, and cache those frames.

        firsts: the frame at which each section begins; none after the one before.
        features: (mel frames, bands), normalised, from the first of them on, after `skip` frames of context.
        """
        network, here, frames = self._network, CONTEXT + firsts[0], -(-len(features) // STRIDE) - skip
        end, count = here + frames, len(network.layers)

        def listen(a: int, b: int) -> None:
            cache.inputs[0, here + a : here + b] = subsample(features, skip + a, skip + b, network.subsampler)

        def stages() -> Stages:
            self._pool.share(listen, frames, SUBSAMPLED_ROWS)
            for section, first in enumerate(firsts):
                layers = range(count * section // SECTIONS, count * (section + 1) // SECTIONS)
                places = slice(CONTEXT + first, end)
                cache.inputs[section + 1, places] = cache.inputs[section, places]
                yield from self._section(cache.inputs[section + 1, places], layers, cache, first)

        run_pass(stages(), end - CONTEXT - firsts[-1])
        return linear(cache.inputs[-1, CONTEXT + firsts[-1] : end], network.out)

    def _section(self, x: Floats, numbers: range, cache: Cache, first: int) -> Stages:
        """Take `x`, the frames from `first` on, through these layers."""
        layers, queries = self._network.layers, np.empty_like(x)
        start, here, end = max(first, cache.first_visible(first + len(x))), CONTEXT + first, CONTEXT + first + len(x)

        def move_to(number: int, a: int, b: int) -> None:
            if number - 1 in numbers:
                convolve(x[a:b], layers[number - 1].convolution, cache.taps[number - 1], here + a, end)
                if number == LAYER:
                    cache.lower[here + a : here + b] = x[a:b]
            if number in numbers:
                begin(x[a:b], layers[number].opening, queries[a:b], cache.memory[number], here + a)

        def look_around(number: int, a: int, b: int) -> None:
            memory, taps = cache.memory[number], cache.taps[number]
            attend(x[a:b], layers[number].attention, queries[a:b], memory, taps, start, here + a, end)

        for number in numbers:
            for stage in move_to, look_around:
                self._pool.share(partial(stage, number), len(x))
                yield
        self._pool.share(partial(move_to, numbers.stop), len(x))
