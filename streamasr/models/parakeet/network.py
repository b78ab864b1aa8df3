"""Reads a Parakeet checkpoint into 8-bit layers."""

from typing import NamedTuple

import numpy as np
lazy from rich.console import Console
lazy from rich.progress import track

from streamasr.models.parakeet.conformer import Attention, Convolution, Layer, Opening
from streamasr.models.parakeet.shape import MAX_FRAMES, Config, Conformer, CtcConfig, TdtConfig
from streamasr.models.parakeet.subsampler import Subsampler, read_subsampler
from streamasr.nn.attention import to_bfloat16
from streamasr.nn.checkpoint import Checkpoint
from streamasr.nn.layers import NORM_EPSILON, FeedForward
from streamasr.nn.products import Linear, pack
from streamasr.nn.transducer import Transducer
from streamasr.units import Floats


class Network(NamedTuple):
    """`out` gives the logits of CTC's labels, or what a `transducer` takes of each frame."""

    shape: Conformer
    subsampler: Subsampler
    layers: list[Layer]
    out: Linear
    transducer: Transducer | None


def sinusoids(size: int) -> Floats:
    """Return (distances, size) embeddings for a key MAX_FRAMES behind its query to one as far ahead."""
    angles = np.outer(np.arange(MAX_FRAMES, -MAX_FRAMES - 1, -1), 1e4 ** -(np.arange(0, size, 2) / size))
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(-1, size).astype(np.float32)


def read_feed_forward(checkpoint: Checkpoint, layer: str, which: int) -> FeedForward:
    name = f"{layer}.feed_forward{which}"
    expand = checkpoint.projection(f"{layer}.norm_feed_forward{which}", f"{name}.linear1")
    return FeedForward(expand, checkpoint.linear(f"{name}.linear2", gain=0.5))


def read_attention(checkpoint: Checkpoint, layer: str, shape: Conformer) -> Attention:
    name, heads = f"{layer}.self_attn", shape.num_attention_heads
    distances = np.empty((heads, 2 * MAX_FRAMES + 1, shape.hidden_size // heads), np.uint16)
    to_bfloat16(sinusoids(shape.hidden_size) @ checkpoint[f"{name}.relative_k_proj.weight"].T, 0, distances, 0)
    biases = [checkpoint[f"{name}.bias_{which}"].reshape(distances[:, 0].shape) for which in "uv"]
    gates = checkpoint.projection(f"{layer}.norm_conv", f"{layer}.conv.pointwise_conv1")
    return Attention(distances, biases[0], biases[1], checkpoint.linear(f"{name}.o_proj"), gates)


def read_convolution(checkpoint: Checkpoint, layer: str) -> Convolution:
    name = f"{layer}.conv"
    weight, bias = checkpoint.affine(f"{name}.depthwise_conv")
    gain, shift = checkpoint.affine(f"{name}.norm")
    gain = (gain / np.sqrt(checkpoint[f"{name}.norm.running_var"] + NORM_EPSILON)).astype(np.float32)
    bias = (bias - checkpoint[f"{name}.norm.running_mean"]) * gain + shift
    filters, out = (weight[:, 0].T * gain).copy(), checkpoint.linear(f"{name}.pointwise_conv2")
    return Convolution(
        filters, bias, out, read_feed_forward(checkpoint, layer, 2), checkpoint.norm(f"{layer}.norm_out")
    )


def read_layer(checkpoint: Checkpoint, layer: str, shape: Conformer) -> Layer:
    fused = checkpoint.projection(f"{layer}.norm_self_att", *(f"{layer}.self_attn.{part}_proj" for part in "qkv"))
    opening = Opening(read_feed_forward(checkpoint, layer, 1), fused)
    return Layer(opening, read_attention(checkpoint, layer, shape), read_convolution(checkpoint, layer))


def read_ctc_head(checkpoint: Checkpoint, config: CtcConfig) -> Linear:
    weight, bias = checkpoint.affine("ctc_head")
    if not 0 <= config.pad_token_id < config.vocab_size == bias.size:
        raise ValueError("its output layer does not match the vocabulary in config.json")
    return pack(weight[..., 0] - weight[..., 0].mean(axis=0), bias)  # What all units share cancels in the softmax.


def read_transducer(checkpoint: Checkpoint, config: TdtConfig) -> Transducer:
    def lstm(layer: int) -> Linear:
        name = f"decoder.lstm.{{}}_l{layer}"
        weight = np.hstack([checkpoint[name.format("weight_ih")], checkpoint[name.format("weight_hh")]])
        return pack(weight, checkpoint[name.format("bias_ih")] + checkpoint[name.format("bias_hh")])

    embeddings, labels = checkpoint["decoder.embedding.weight"], config.vocab_size
    weight, bias = checkpoint.affine("joint.head")
    if not 0 <= config.blank_token_id < labels == len(embeddings) == bias.size - len(config.durations):
        raise ValueError("its joint does not match the vocabulary in config.json")
    table = np.empty((1, *embeddings.shape), np.uint16)
    to_bfloat16(embeddings, 0, table, 0)
    joint = pack(np.vstack([part - part.mean(axis=0) for part in (weight[:labels], weight[labels:])]), bias)
    layers = tuple(map(lstm, range(config.num_decoder_layers)))
    projection = checkpoint.linear("decoder.decoder_projector")
    return Transducer(table[0], layers, projection, joint, np.array(config.durations, np.int32), config.blank_token_id)


def read_network(checkpoint: Checkpoint, config: Config) -> Network:
    shape, transducer = config.encoder_config, None
    if isinstance(config, CtcConfig):
        out = read_ctc_head(checkpoint, config)
    else:
        out, transducer = checkpoint.linear("encoder_projector"), read_transducer(checkpoint, config)
    numbers = track(range(shape.num_hidden_layers), "Converting the model", console=Console(stderr=True))
    layers = [read_layer(checkpoint, f"encoder.layers.{number}", shape) for number in numbers]
    subsampler = read_subsampler(checkpoint, shape.hidden_size**0.5 if shape.scale_input else 1.0)
    return Network(shape, subsampler, layers, out, transducer)
