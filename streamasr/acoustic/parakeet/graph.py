"""Builds the conformer as a series of ONNX graphs, from a safetensors file. `x` is (frames, hidden).

    Stage      Inputs                            Outputs
    subsample  features, skip                    x
    attend_N   x, memory, distances, positions   x, memory
    mix_N      x, taps                           x, taps
    classify   x                                 (frames, units) log probabilities

features: (mel frames, bands), normalised. skip: (1,) how many leading frames are only the subsampler's context.
memory: (past, 2 * hidden) keys and values. taps: (kernel // 2, hidden) the convolution's inputs. Both are in half
precision, and are taken for the frames before these and given for these.
distances: (2,) the range of relative positions that occur. positions: (heads, frames, keys) indices into it.
"""

from pathlib import Path

import numpy as np
from onnx import TensorProto
from rich.console import Console
from rich.progress import track

from streamasr.acoustic.checkpoint import Checkpoint
from streamasr.acoustic.layers import NORM_EPSILON, Layers
from streamasr.acoustic.onnx_builder import MICROSOFT, GraphBuilder, building
from streamasr.acoustic.parakeet.shape import MAX_FRAMES, Config, Conformer
from streamasr.units import Floats


def sinusoids(size: int) -> Floats:
    """Return (distances, size) embeddings for a key MAX_FRAMES behind its query to one as far ahead."""
    angles = np.outer(np.arange(MAX_FRAMES, -MAX_FRAMES - 1, -1), 1e4 ** -(np.arange(0, size, 2) / size))
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(-1, size).astype(np.float32)


class ConformerGraph(Layers):
    def __init__(self, builder: GraphBuilder, checkpoint: Checkpoint, shape: Conformer) -> None:
        super().__init__(builder, checkpoint, shape.hidden_size, shape.num_attention_heads)
        self.shape = shape
        self.reach = shape.conv_kernel_size // 2

    def rows(self) -> str:
        return self.builder.input("x", ["frames", self.size])

    def cached(self, name: str, shape: list[int | str]) -> str:
        return self.op("Cast", self.builder.input(name, shape, TensorProto.FLOAT16), to=TensorProto.FLOAT)

    def outputs(self, x: str, cache: str) -> None:
        self.builder.output(x)
        self.builder.output(self.op("Cast", cache, to=TensorProto.FLOAT16), TensorProto.FLOAT16)

    def stage(self, name: str) -> None:
        kind, _, number = name.partition("_")
        layer = f"encoder.layers.{number}"
        if kind == "subsample":
            self.builder.output(self.subsample(self.builder.input("features", ["mel_frames", self.shape.num_mel_bins])))
        elif kind == "attend":
            x = self.feed_forward(self.rows(), layer, 1)
            self.outputs(*self.attend(x, layer, self.cached("memory", ["past", 2 * self.size])))
        elif kind == "mix":
            x, taps = self.convolve(self.rows(), layer, self.cached("taps", [self.reach, self.size]))
            self.outputs(self.norm(self.feed_forward(x, layer, 2), f"{layer}.norm_out"), taps)
        else:
            weight, bias = self.checkpoint.affine("ctc_head")
            self.builder.output(self.op("LogSoftmax", self.op("Gemm", self.rows(), weight[..., 0], bias, transB=1)))

    def subsample(self, features: str) -> str:
        op = self.op

        def convolve(x: str, index: int) -> str:
            weight, bias = self.checkpoint.affine(f"encoder.subsampling.layers.{index}")
            if weight.shape[-1] == 1:
                return op("Conv", x, weight, bias)
            return op("Conv", x, weight, bias, strides=[2, 2], pads=[1] * 4, group=len(weight) if index else 1)

        x = op("Relu", convolve(op("Unsqueeze", features, [0, 1]), 0))
        for index in 2, 5:
            x = op("Relu", convolve(convolve(x, index), index + 1))
        x = op("Flatten", op("Transpose", x, perm=[0, 2, 1, 3]), axis=2)
        x = op("Slice", x, self.builder.input("skip", [1], TensorProto.INT64), [2**31])
        weight, bias = self.checkpoint.affine("encoder.subsampling.linear")
        gain = self.size**0.5 if self.shape.scale_input else 1.0
        return op("Gemm", x, weight * gain, bias * gain, transB=1)

    def silu(self, x: str) -> str:
        return self.op("QuickGelu", x, alpha=1.0, domain=MICROSOFT)

    def feed_forward(self, x: str, layer: str, which: int) -> str:
        name = f"{layer}.feed_forward{which}"
        hidden = self.silu(self.normed_linear(x, f"{layer}.norm_feed_forward{which}", f"{name}.linear1"))
        return self.op("Add", x, self.linear(hidden, f"{name}.linear2", gain=0.5))

    def attend(self, x: str, layer: str, past: str) -> tuple[str, str]:
        op, checkpoint, name = self.op, self.checkpoint, f"{layer}.self_attn"
        head_size, by_head = self.head_size, self.by_head
        fused = self.normed_linear(x, f"{layer}.norm_self_att", *(f"{name}.{part}_proj" for part in "qkv"))
        query, memory = self.builder.multi("Split", 2, fused, [self.size, 2 * self.size], axis=1)

        def compare(bias: str, others: str) -> str:
            biased = op("Add", queries, checkpoint[f"{name}.{bias}"][:, None])
            return self.compare(biased, others)

        queries = by_head(query)
        keys, values = self.builder.multi("Split", 2, by_head(op("Concat", past, memory, axis=0)), num_outputs=2)
        table = sinusoids(self.size) @ checkpoint[f"{name}.relative_k_proj.weight"].T
        table = table.reshape(-1, self.heads, head_size).transpose(1, 0, 2)
        nearest = self.builder.multi("Split", 2, self.builder.input("distances", [2], TensorProto.INT64), num_outputs=2)
        by_distance = compare("bias_v", op("Slice", table, *nearest, [1]))
        positions = self.builder.input("positions", [self.heads, "frames", "keys"], TensorProto.INT64)
        scores = op("Add", compare("bias_u", keys), op("GatherElements", by_distance, positions, axis=2))
        return op("Add", x, self.linear(self.mix(scores, values), f"{name}.o_proj")), memory

    def convolve(self, x: str, layer: str, past: str) -> tuple[str, str]:
        op, checkpoint, name = self.op, self.checkpoint, f"{layer}.conv"
        doubled = self.normed_linear(x, f"{layer}.norm_conv", f"{name}.pointwise_conv1")
        signal, gate = self.builder.multi("Split", 2, doubled, axis=1, num_outputs=2)
        taps = op("Mul", signal, op("Sigmoid", gate))

        weight, bias = checkpoint.affine(f"{name}.depthwise_conv")
        gain, shift = checkpoint.affine(f"{name}.norm")
        gain = gain / np.sqrt(checkpoint[f"{name}.norm.running_var"] + NORM_EPSILON)
        bias = (bias - checkpoint[f"{name}.norm.running_mean"]) * gain + shift
        # As a picture one row high, the convolution gets onnxruntime's vectorised depthwise kernel.
        picture = op("Transpose", op("Unsqueeze", op("Concat", past, taps, axis=0), [0, 1]), perm=[0, 3, 1, 2])
        kernel = (weight * gain[:, None, None])[:, None]
        picture = op("Conv", picture, kernel, bias, group=self.size, pads=[0, 0, 0, self.reach])
        mixed = op("Reshape", op("Transpose", picture, perm=[0, 2, 3, 1]), [-1, self.size])
        return op("Add", x, self.linear(self.silu(mixed), f"{name}.pointwise_conv2")), taps


def build_graphs(safetensors: Path, config: Config, folder: Path) -> None:
    checkpoint = Checkpoint(safetensors)
    if not 0 <= config.pad_token_id < config.vocab_size == len(checkpoint["ctc_head.weight"]):
        raise ValueError("its output layer does not match the vocabulary in config.json")
    shape = config.encoder_config
    for name in track(shape.stages, "Converting the model", console=Console(stderr=True)):
        with building(folder / f"{name}.onnx") as builder:
            ConformerGraph(builder, checkpoint, shape).stage(name)
