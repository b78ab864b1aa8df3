"""Reads a Whisper checkpoint into 8-bit layers."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from streamasr.nn.attention import BFloat16s, to_bfloat16
from streamasr.nn.checkpoint import Checkpoint
from streamasr.nn.layers import FeedForward, Norm, Projection
from streamasr.nn.products import Linear, pack
from streamasr.units import Floats

COMMON_TOKENS = 8192
"""The vocabulary is in order of frequency. Scoring all of it would triple the cost."""


class Shape(Struct):
    encoder_layers: int
    decoder_layers: int
    encoder_attention_heads: int


class Attention(NamedTuple):
    """`inputs` gives queries, and for self-attention keys and values too."""

    inputs: Projection
    out: Linear


class Stack(NamedTuple):
    """The encoder or the decoder. Only the decoder's layers attend `across`, to the audio."""

    positions: Floats
    within: list[Attention]
    across: list[Attention]
    feed_forward: list[FeedForward]


class Network(NamedTuple):
    """`heard` gives the keys and values of every layer's attention across. `common` scores the common tokens,
    less what the `mean` embedding would score."""

    heads: int
    convolutions: list[Linear]
    encoder: Stack
    heard: Projection
    embeddings: BFloat16s
    decoder: Stack
    norm: Norm
    common: Linear
    mean: Floats


def read_stack(checkpoint: Checkpoint, part: str, count: int) -> Stack:
    def attention(name: str, parts: str) -> Attention:
        inputs = checkpoint.projection(f"{name}_layer_norm", *(f"{name}.{part}_proj" for part in parts))
        return Attention(inputs, checkpoint.linear(f"{name}.out_proj"))

    def feed_forward(layer: str) -> FeedForward:
        expand = checkpoint.projection(f"{layer}.final_layer_norm", f"{layer}.fc1")
        return FeedForward(expand, checkpoint.linear(f"{layer}.fc2"))

    layers = [f"model.{part}.layers.{number}" for number in range(count)]
    within = [attention(f"{layer}.self_attn", "qkv") for layer in layers]
    across = [attention(f"{layer}.encoder_attn", "q") for layer in layers if part == "decoder"]
    return Stack(checkpoint[f"model.{part}.embed_positions.weight"], within, across, list(map(feed_forward, layers)))


def read_network(checkpoint: Checkpoint, shape: Shape) -> Network:
    names = [f"model.decoder.layers.{n}.encoder_attn.{part}_proj" for n in range(shape.decoder_layers) for part in "kv"]
    embeddings = checkpoint["model.decoder.embed_tokens.weight"]
    table, mean = np.empty((1, *embeddings.shape), np.uint16), embeddings[:COMMON_TOKENS].mean(axis=0)
    to_bfloat16(embeddings, 0, table, 0)
    return Network(
        heads=shape.encoder_attention_heads,
        convolutions=[checkpoint.linear(f"model.encoder.conv{number}") for number in (1, 2)],
        encoder=read_stack(checkpoint, "encoder", shape.encoder_layers),
        heard=checkpoint.projection("model.encoder.layer_norm", *names),
        embeddings=table[0],
        decoder=read_stack(checkpoint, "decoder", shape.decoder_layers),
        norm=checkpoint.norm("model.decoder.layer_norm"),
        common=pack(embeddings[:COMMON_TOKENS] - mean, np.zeros(COMMON_TOKENS, np.float32)),
        mean=mean,
    )
