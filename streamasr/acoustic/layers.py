"""The layers that transformers have in common, from a checkpoint into a graph. Values are (rows, size)."""

import numpy as np

from streamasr.acoustic.checkpoint import Checkpoint
from streamasr.acoustic.onnx_builder import MICROSOFT, GraphBuilder
from streamasr.units import Floats

NORM_EPSILON = 1e-5


class Layers:
    def __init__(self, builder: GraphBuilder, checkpoint: Checkpoint, size: int, heads: int) -> None:
        self.builder, self.op, self.checkpoint = builder, builder.op, checkpoint
        self.size, self.heads, self.head_size = size, heads, size // heads

    def norm(self, x: str, name: str, gain: Floats | float = 1.0) -> str:
        weight, bias = self.checkpoint.affine(name)
        return self.op("LayerNormalization", x, weight * gain, bias * gain, epsilon=NORM_EPSILON)

    def normed_linear(self, x: str, norm: str, *names: str) -> str:
        """A layer norm, then the named linear layers side by side.

        Channels with small weights tend to carry the large activations, so half of each channel's weight
        scale moves into the norm, which evens out both before they are quantised.
        """
        weights, biases = zip(*map(self.checkpoint.affine, names), strict=True)
        weight = np.concatenate(weights).reshape(-1, self.size)
        gain = np.sqrt(np.sqrt(np.square(weight).mean(axis=0)) + 1e-4)
        return self.builder.linear(self.norm(x, norm, gain), weight / gain, np.concatenate(biases))

    def linear(self, x: str, name: str, gain: float = 1.0) -> str:
        weight, bias = self.checkpoint.affine(name)
        return self.builder.linear(x, weight.reshape(len(weight), -1) * gain, bias * gain)

    def by_head(self, rows: str) -> str:
        return self.op("Transpose", self.op("Reshape", rows, [0, -1, self.head_size]), perm=[1, 0, 2])

    def compare(self, queries: str, keys: str) -> str:
        return self.op("FusedMatMul", queries, keys, transB=1, alpha=self.head_size**-0.5, domain=MICROSOFT)

    def mix(self, scores: str, values: str) -> str:
        mixed = self.op("MatMul", self.op("Softmax", scores), values)
        return self.op("Flatten", self.op("Transpose", mixed, perm=[1, 0, 2]))
