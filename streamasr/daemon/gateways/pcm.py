"""Turns a client's PCM, of any format and cut anywhere, into what a channel takes."""

from functools import cache
from typing import Annotated, cast

import av
import numpy as np
import soxr
from msgspec import Meta, Struct

from streamasr.audio.channels import Mixer
from streamasr.audio.playback import to_pcm
from streamasr.units import RATE, Floats


class Format(Struct, frozen=True):
    """`width` is in bytes. As in a WAV file, samples are little-endian, and signed unless they are of one byte."""

    rate: Annotated[int, Meta(ge=8000, le=192_000)]
    width: Annotated[int, Meta(ge=1, le=4)] = 2
    channels: Annotated[int, Meta(ge=1, le=1024)] = 1


def decode(data: bytes, width: int) -> Floats:
    padded = np.zeros((len(data) // width, 4), np.uint8)
    padded[:, -width:] = np.frombuffer(data, np.uint8).reshape(-1, width)
    if width == 1:
        padded[:, -1] ^= 0x80
    return padded.view("<i4")[:, 0].astype(np.float32) / np.float32(2**31)


@cache
def g711_table(codec: str) -> np.ndarray:
    decoder = cast(av.AudioCodecContext, av.CodecContext.create(codec, "r"))
    decoder.sample_rate, decoder.layout = 8000, "mono"
    return decoder.decode(av.Packet(bytes(range(256))))[0].to_ndarray()[0].astype("<i2")


def expand_g711(data: bytes, codec: str) -> bytes:
    """Return a telephone's samples, in pcm_mulaw or pcm_alaw, as 16-bit ones."""
    return g711_table(codec)[np.frombuffer(data, np.uint8)].tobytes()


class Converter:
    """Its methods return 16-bit mono samples at RATE."""

    def __init__(self, form: Format) -> None:
        self._begin(form)

    def _begin(self, form: Format) -> None:
        self._format, self._split_frame, self._mixer = form, b"", Mixer(form.rate)
        self._resampler = soxr.ResampleStream(form.rate, RATE, 1, quality="LQ")

    def convert(self, data: bytes, form: Format) -> bytes:
        earlier = b""
        if form != self._format:
            earlier = self.finish()
            self._begin(form)
        data = self._split_frame + data
        whole = len(data) - len(data) % (form.width * form.channels)
        frames, self._split_frame = decode(data[:whole], form.width).reshape(-1, form.channels), data[whole:]
        return earlier + to_pcm(self._resampler.resample_chunk(self._mixer.mono(frames)))

    def finish(self) -> bytes:
        """Return what the resampler has held back."""
        return to_pcm(self._resampler.resample_chunk(np.zeros(0, np.float32), last=True))
