"""The dimensions of a Parakeet checkpoint, and of the window that its encoder accepts."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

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


class CtcConfig(Struct, frozen=True, tag_field="model_type", tag="parakeet_ctc"):
    encoder_config: Conformer
    vocab_size: int
    pad_token_id: int


class TdtConfig(Struct, frozen=True, tag_field="model_type", tag="parakeet_tdt"):
    encoder_config: Conformer
    vocab_size: int
    blank_token_id: int
    num_decoder_layers: Annotated[int, Meta(ge=1)]
    durations: Annotated[list[Annotated[int, Meta(ge=0, le=100)]], Meta(min_length=1)]
    hidden_act: Literal["relu"]


Config = CtcConfig | TdtConfig
"""A checkpoint's config.json."""
