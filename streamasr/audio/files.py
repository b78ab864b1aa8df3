"""Reads any file that FFmpeg can, block by block."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, groupby
from math import prod
from pathlib import Path
from typing import cast

import av
import numpy as np
import soxr

from streamasr.audio.channels import Mixer
from streamasr.audio.media import Media, open_media
from streamasr.audio.ring import Lost
from streamasr.audio.timestamps import Timeline, Warn
from streamasr.errors import StreamasrError
from streamasr.units import RATE, Floats

SAMPLE = Path(__file__).parent.parent / "sample.flac"
"""Two synthesised sentences, for trying the recognizer without a microphone."""

BLOCK = 8192
SKIPPED_SECONDS, MOST_FILLED_SECONDS = 2.0, 600.0
log = logging.getLogger(__name__)


@contextmanager
def reading(path: Media) -> Iterator[None]:
    try:
        yield
    except (av.FFmpegError, OSError) as error:
        raise StreamasrError(f"cannot read {path}: {error.strerror}") from error


def duration(path: Path) -> float | None:
    """Return the seconds that the header claims. A pipe can be read only once, so it is not asked."""
    with reading(path):
        if not path.is_file():
            return None
        with open_media(f"file:{path}") as container:
            return container.duration / av.time_base if container.duration else None


def silence(seconds: float) -> Iterator[Floats]:
    size = round(seconds * RATE)
    return (np.zeros(min(BLOCK, size - at), np.float32) for at in range(0, size, BLOCK))


def form_of(item: av.AudioFrame | float) -> tuple[int, str, str] | None:
    return (item.rate, item.layout.name, item.format.name) if isinstance(item, av.AudioFrame) else None


def converted(frames: Iterator[av.AudioFrame], apart: bool) -> Iterator[Floats]:
    """Yield frames of one form at 16 kHz: as mono, or with their channels `apart`."""
    first, to_floats = next(frames), av.AudioResampler("flt", frame_size=BLOCK)
    channels = [first.layout.nb_channels] if apart else []
    resampler = soxr.ResampleStream(first.rate, RATE, prod(channels))
    mixer = Mixer(first.rate, [channel.name for channel in first.layout.channels])
    for block in (block for frame in chain([first], frames, [None]) for block in to_floats.resample(frame)):
        audio = cast(Floats, block.to_ndarray().reshape(block.samples, -1))
        yield resampler.resample_chunk(audio if apart else mixer.mono(audio))
    yield resampler.resample_chunk(np.zeros((0, *channels), np.float32), last=True)


def read_timed(path: Media, track: int = 0, warn: Warn = log.warning, apart: bool = False) -> Iterator[Floats | Lost]:
    """Yield an audio track as 16 kHz mono, on the file's own clock. A long stretch with no sound comes as `Lost`.

    track: counted from 1, or 0 for the default. warn: told of damage that was passed over, and of a choice of tracks.
    apart: yield (samples, channels) instead, and all silence as `Lost`.
    """
    with reading(path):
        for form, run in groupby(Timeline(path, track, warn), form_of):
            if form:
                yield from converted(cast(Iterator[av.AudioFrame], run), apart)
            elif (seconds := sum(cast(Iterator[float], run))) > SKIPPED_SECONDS or apart:
                yield Lost(seconds, "timestamps")
            else:
                yield from silence(seconds)


def read_blocks(path: Path, track: int = 0, warn: Warn = log.warning) -> Iterator[Floats]:
    """Like `read_timed`, with silence for what is lost, up to MOST_FILLED_SECONDS in all."""
    left = MOST_FILLED_SECONDS
    for item in read_timed(path, track, warn):
        if isinstance(item, Lost):
            filled = min(item.seconds, left)
            if filled < item.seconds:
                warn(f"{path}: {item.seconds - filled:.1f} s with no sound are left out, so later times are early")
            left -= filled
            yield from silence(filled)
        else:
            yield item


def read_audio(path: Path, track: int = 0) -> Floats:
    return np.concatenate([np.zeros(0, np.float32), *read_blocks(path, track)])
