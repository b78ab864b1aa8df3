"""Reads any file that FFmpeg can, block by block."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np
import soxr

from streamasr.audio.channels import Mixer
from streamasr.errors import StreamasrError
from streamasr.units import RATE, Floats

SAMPLE = Path(__file__).parent.parent / "sample.flac"
"""Two synthesised sentences, for trying the recognizer without a microphone."""

BLOCK = 8192
MIN_RATE, MAX_RATE = 1000, 768_000


@contextmanager
def open_media(path: Path) -> Iterator[av.container.InputContainer]:
    try:
        # The prefix keeps a name with a colon a file name; the whitelist keeps a playlist off the network.
        with av.open(f"file:{path}", options={"protocol_whitelist": "file"}) as container:
            if not container.streams.audio:
                raise StreamasrError(f"{path} has no audio track")
            yield container
    except av.FFmpegError as error:
        raise StreamasrError(f"cannot read {path}: {error.strerror}") from error


def duration(path: Path) -> float | None:
    """Return the seconds that the header claims. A pipe can be read only once, so it is not asked."""
    if not path.is_file():
        return None
    with open_media(path) as container:
        return container.duration / av.time_base if container.duration else None


def read_blocks(path: Path) -> Iterator[Floats]:
    """Yield the first audio track as 16 kHz mono. Its format may change part of the way through."""
    with open_media(path) as container:
        frames = container.decode(audio=0)
        for (rate, *_), run in groupby(frames, lambda frame: (frame.rate, frame.layout.name, frame.format.name)):
            if not MIN_RATE <= rate <= MAX_RATE:
                raise StreamasrError(f"{path} claims {rate} samples a second, outside {MIN_RATE} to {MAX_RATE}")
            to_floats = av.AudioResampler("flt", frame_size=BLOCK)
            resampler, mixer = soxr.ResampleStream(rate, RATE, 1), Mixer(rate)
            for block in (block for frame in chain(run, [None]) for block in to_floats.resample(frame)):
                yield resampler.resample_chunk(mixer.mono(block.to_ndarray().reshape(block.samples, -1)))
            yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def read_audio(path: Path) -> Floats:
    return np.concatenate([np.zeros(0, np.float32), *read_blocks(path)])
