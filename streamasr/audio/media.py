"""Opens media files, and decodes an audio track past any damage."""

import mmap
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from streamasr.errors import StreamasrError

LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
"""Before version 19, which dropped the argument, av refuses a file whose tags are not UTF-8."""
OGG_PAGE, OGG_FIRST_PAGE = b"OggS\0", b"OggS\0\2" + bytes(8)
STATED_LENGTH = {"aiff", "asf", "avi", "caf", "flac", "flv", "matroska", "mov", "wv"}
"""The formats whose header says how long they are. For others, FFmpeg may guess from the bit rate."""
MISSING_SECONDS = 0.5


def open_media(url: str) -> InputContainer:
    """The whitelist keeps a playlist off the network. As plain `options`, it would crash av 14 to 16 on an FLV file."""
    return av.open(url, "r", container_options={"protocol_whitelist": "file,subfile"}, **LENIENT_TAGS)


def links(path: Path) -> list[str]:
    """Return FFmpeg's URL for the file, or one for each link of a chained Ogg file.

    A link may have its own rate or codec, which FFmpeg's demuxer refuses or mistimes, according to its version.
    """
    url, starts = f"file:{path}", [0]  # The prefix keeps a name with a colon a file name.
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(OGG_PAGE)) == OGG_PAGE:
                with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                    # A link begins with the first pages of all its tracks, one after another.
                    firsts = [page.start() for page in re.finditer(OGG_FIRST_PAGE, data)]
                    known = {-1, *firsts}
                    starts += [at for at in firsts if data.rfind(OGG_PAGE, 0, at) not in known]
    spans = zip(starts, [*starts[1:], 0], strict=True)
    return [f"subfile,,start,{start},end,{end},,:{url}" for start, end in spans] if starts[1:] else [url]


def list_tracks(container: InputContainer) -> str:
    def describe(number: int, track: av.AudioStream) -> str:
        tags = ", ".join(tag for tag in (track.language, track.metadata.get("title")) if tag and tag != "und")
        return f"{number} ({tags})" if tags else str(number)

    return ", ".join(describe(*numbered) for numbered in enumerate(container.streams.audio, 1))


def choose_track(container: InputContainer, path: Path, number: int) -> av.AudioStream:
    """Tracks count from 1. For 0, choose as FFmpeg does: the one marked as the default, then the most channels."""

    def merit(track: av.AudioStream) -> tuple[bool, bool, int]:
        channels = track.codec_context.channels if track.codec_context else 0
        return channels > 0, bool(track.disposition & Disposition.default), channels

    if not (tracks := container.streams.audio):
        raise StreamasrError(f"{path} has no audio track")
    if not 0 <= number <= len(tracks):
        raise StreamasrError(f"{path} has no audio track {number}, only {list_tracks(container)}")
    track = tracks[number - 1] if number else max(tracks, key=merit)
    if not track.codec_context:
        raise StreamasrError(f"cannot read {path}: FFmpeg has no decoder for its audio")
    return track


def stated_seconds(container: InputContainer) -> float:
    """Return the length that the header states, or 0. An MP3 file that states one also states its encoder's delay."""
    name = container.format.name.partition(",")[0]
    stated = name in STATED_LENGTH or (name == "mp3" and container.start_time)
    return (container.duration or 0) / av.time_base if stated else 0.0


def decode(container: InputContainer, track: av.AudioStream) -> Iterator[av.AudioFrame | str]:
    """Yield the track's frames, and between them what is wrong with the file there."""

    def frames(packet: av.Packet | None) -> list[av.AudioFrame | str]:
        # In a pipe, which has no known length, the last packet of a WAV file is short, and marked as corrupt.
        corrupt = bool(packet and packet.is_corrupt and container.duration)
        try:
            return ["is damaged"] * corrupt + [*track.codec_context.decode(packet)]
        except av.FFmpegError:
            return ["is damaged"]

    end = 0.0
    try:
        for packet in container.demux():  # The sound may well end before the picture, so every track counts.
            if ticks := packet.pts or packet.dts:
                end = max(end, (ticks + (packet.duration or 0)) * float(packet.time_base))
            if packet.size and packet.stream_index == track.index:
                yield from frames(packet)
        whole = not 0 < end < stated_seconds(container) - MISSING_SECONDS
    except av.FFmpegError:
        whole = False
    yield from frames(None)
    if not whole:
        yield "is cut short"
