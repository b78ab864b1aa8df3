"""The dimensions of a ParakeetForCTC checkpoint, and of the window that its encoder accepts."""

from typing import Literal

from msgspec import Struct

MAX_FRAMES = 256
"""The most frames that one pass may see, cached ones included: relative positions are built this far."""


class Conformer(Struct, frozen=True):
    """The part of `encoder_config` that the arithmetic depends on."""

    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    num_mel_bins: int
    scale_input: bool
    hidden_act: Literal["silu"]
    subsampling_factor: Literal[8]
    subsampling_conv_kernel_size: Literal[3]
    subsampling_conv_stride: Literal[2]


class Config(Struct, frozen=True):
    """A checkpoint's config.json."""

    model_type: Literal["parakeet_ctc"]
    encoder_config: Conformer
    vocab_size: int
    pad_token_id: int
