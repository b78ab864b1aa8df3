"""Builds Whisper's two graphs from a safetensors file.

encoder.onnx   mel (bands, frames), up to 30 s of them -> each decoder layer's keys and values, by head
decoder.onnx   those, tokens, places among them and rare tokens -> at each place, logits for the next token:
               the COMMON_TOKENS, then the rare ones. The whole vocabulary would triple the cost.
"""

from pathlib import Path

import numpy as np
from msgspec import Struct, json
from onnx import TensorProto

from streamasr.acoustic.checkpoint import Checkpoint
from streamasr.acoustic.layers import Layers
from streamasr.acoustic.onnx_builder import MICROSOFT, building
from streamasr.acoustic.whisper import COMMON_TOKENS


class Shape(Struct):
    d_model: int
    encoder_layers: int
    decoder_layers: int
    encoder_attention_heads: int
    num_mel_bins: int


class WhisperGraph(Layers):
    def positioned(self, x: str, part: str) -> str:
        table = self.checkpoint[f"model.{part}.embed_positions.weight"]
        return self.op("Add", x, self.op("Slice", table, [0], self.op("Shape", x, end=1)))

    def attend_to_self(self, x: str, layer: str, mask: str | None = None) -> str:
        name = f"{layer}.self_attn"
        fused = self.normed_linear(x, f"{name}_layer_norm", *(f"{name}.{part}_proj" for part in "qkv"))
        queries, keys, values = self.builder.multi("Split", 3, self.by_head(fused), num_outputs=3)
        scores = self.compare(queries, keys)
        mixed = self.mix(self.op("Add", scores, mask) if mask else scores, values)
        return self.op("Add", x, self.linear(mixed, f"{name}.out_proj"))

    def feed_forward(self, x: str, layer: str) -> str:
        hidden = self.gelu(self.normed_linear(x, f"{layer}.final_layer_norm", f"{layer}.fc1"))
        return self.op("Add", x, self.linear(hidden, f"{layer}.fc2"))

    def gelu(self, x: str) -> str:
        return self.op("Gelu", x, domain=MICROSOFT)

    def encoder(self, shape: Shape) -> None:
        op = self.op
        x = op("Unsqueeze", self.builder.input("mel", [shape.num_mel_bins, "frames"]), [0])
        for n in 1, 2:
            x = self.gelu(op("Conv", x, *self.checkpoint.affine(f"model.encoder.conv{n}"), pads=[1, 1], strides=[n]))
        x = self.positioned(op("Transpose", op("Squeeze", x, [0])), "encoder")
        for layer in (f"model.encoder.layers.{n}" for n in range(shape.encoder_layers)):
            x = self.feed_forward(self.attend_to_self(x, layer), layer)
        layers = range(shape.decoder_layers)
        names = [f"model.decoder.layers.{n}.encoder_attn.{part}_proj" for n in layers for part in "kv"]
        heard = self.by_head(self.normed_linear(x, "model.encoder.layer_norm", *names))
        for value in self.builder.multi("Split", len(names), heard, num_outputs=len(names)):
            self.builder.output(value)

    def decoder(self, shape: Shape) -> None:
        op, builder = self.op, self.builder
        tokens = builder.input("tokens", ["tokens"], TensorProto.INT64)
        embeddings = self.checkpoint["model.decoder.embed_tokens.weight"]
        table = builder.constant(embeddings.astype(np.float16))

        def embed(ids: str) -> str:
            return op("Cast", op("Gather", table, ids), to=TensorProto.FLOAT)

        x = self.positioned(embed(tokens), "decoder")
        mask = op("Trilu", op("Expand", np.float32(-1e9), op("Tile", op("Shape", tokens), [2])), 1)
        for n in range(shape.decoder_layers):
            layer = f"model.decoder.layers.{n}"
            keys, values = (builder.input(f"heard_{2 * n + k}", [self.heads, "frames", self.head_size]) for k in (0, 1))
            x = self.attend_to_self(x, layer, mask)
            queries = self.normed_linear(x, f"{layer}.encoder_attn_layer_norm", f"{layer}.encoder_attn.q_proj")
            mixed = self.mix(self.compare(self.by_head(queries), keys), values)
            x = self.feed_forward(op("Add", x, self.linear(mixed, f"{layer}.encoder_attn.out_proj")), layer)
        x = op("Gather", x, builder.input("places", ["places"], TensorProto.INT64))
        x = self.norm(x, "model.decoder.layer_norm")
        common = builder.linear(x, embeddings[:COMMON_TOKENS], np.zeros(COMMON_TOKENS, np.float32))
        rare = op("Gemm", x, embed(builder.input("rare", ["rare"], TensorProto.INT64)), transB=1)
        builder.output(op("Concat", common, rare, axis=1))


def build_graphs(source: Path, target: Path) -> None:
    shape = json.decode((source / "config.json").read_bytes(), type=Shape)
    checkpoint = Checkpoint(source / "model.safetensors")
    for part in WhisperGraph.encoder, WhisperGraph.decoder:
        with building(target / f"{part.__name__}.onnx") as builder:
            part(WhisperGraph(builder, checkpoint, shape.d_model, shape.encoder_attention_heads), shape)
