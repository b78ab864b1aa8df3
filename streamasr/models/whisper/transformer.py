"""Runs Whisper's encoder over audio, and its decoder over a whole draft at once."""

from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streamasr.models.whisper.network import Network, Stack
from streamasr.nn.attention import BFloat16s, attention_scores, from_bfloat16, project_qkv, softmax_values, to_bfloat16
from streamasr.nn.kernel import kernel
from streamasr.nn.layers import FeedForward, add, gelu, norm, project
from streamasr.nn.products import Linear, linear
from streamasr.nn.thread_pool import ThreadPool
from streamasr.units import Floats

HIDDEN = np.float32(-1e9)


@kernel
def attend(x: Floats, out: Linear, queries: Floats, memory: BFloat16s, visible: int) -> None:
    """The first row sees so many places of `memory`, and each further row one more."""
    heads, keys = len(memory) // 2, min(memory.shape[1], visible + len(x))
    mixed, scores = np.empty_like(x), np.empty((len(x), keys), np.float32)
    for head in range(heads):
        by_key = attention_scores(queries, head, np.zeros(memory.shape[2], np.float32), memory[head, :keys])
        for row in range(len(x)):
            for key in range(keys):
                scores[row, key] = by_key[key, row] if key < visible + row else HIDDEN
        softmax_values(scores, memory[heads + head, :keys], mixed, head)
    add(x, linear(mixed, out))


@kernel
def feed_forward(x: Floats, layer: FeedForward) -> None:
    add(x, linear(gelu(project(x, layer.expand)), layer.contract))


class Transformer:
    """Shared by all streams, from any thread."""

    def __init__(self, network: Network, threads: int) -> None:
        self._network, self._pool = network, ThreadPool(threads)

    def listen(self, mel: Floats) -> BFloat16s:
        """Return each decoder layer's keys and values for (frames, bands) `mel`, up to 30 s of it."""
        network, x = self._network, mel
        for stride, layer in enumerate(network.convolutions, 1):
            windows = sliding_window_view(np.pad(x, [(1, 1), (0, 0)]), 3, axis=0)[::stride]
            x = gelu(linear(windows.copy().reshape(len(windows), -1), layer))
        x, heard = self._run(network.encoder, x, None), self._memory(x, len(network.decoder.across))
        self._pool.share(lambda a, b: to_bfloat16(project(x[a:b], network.heard), 0, heard, a), len(x))
        return heard.reshape(-1, 2 * network.heads, *heard.shape[1:])

    def read(self, heard: BFloat16s, tokens: np.ndarray, places: np.ndarray, rare: np.ndarray) -> Floats:
        """Return logits for the token after each of the `places`: of the common tokens, and then the `rare` ones."""
        network = self._network
        x = norm(self._run(network.decoder, from_bfloat16(network.embeddings[tokens]), heard)[places], network.norm)
        others = np.einsum("ps,ts->pt", x, from_bfloat16(network.embeddings[rare]) - network.mean)
        return np.hstack([linear(x, network.common), others])

    def _memory(self, x: Floats, layers: int) -> BFloat16s:
        heads = self._network.heads
        return np.empty((layers * 2 * heads, len(x), x.shape[1] // heads), np.uint16)

    def _run(self, stack: Stack, x: Floats, heard: BFloat16s | None) -> Floats:
        x, queries, memory = x + stack.positions[: len(x)], np.empty_like(x), self._memory(x, 1)

        def begin(number: int, a: int, b: int) -> None:
            project_qkv(x[a:b], stack.within[number].inputs, queries[a:b], memory, a)

        def finish(number: int, a: int, b: int) -> None:
            attend(x[a:b], stack.within[number].out, queries[a:b], memory, len(x) if heard is None else a + 1)
            if heard is not None:
                across = stack.across[number]
                attend(x[a:b], across.out, project(x[a:b], across.inputs), heard[number], heard.shape[2])
            feed_forward(x[a:b], stack.feed_forward[number])

        for number in range(len(stack.within)):
            for stage in begin, finish:
                self._pool.share(partial(stage, number), len(x))
        return x
