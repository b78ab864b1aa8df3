"""Opens media files, and decodes an audio track past any damage."""

import mmap
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import starmap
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


@dataclass(frozen=True)
class InMemory:
    """A file that is on no disk. As with any other, the end of its name may tell FFmpeg its format."""

    name: str
    data: bytes

    def __str__(self) -> str:
        return self.name

    def open(self, start: int, end: int) -> BytesIO:
        file = BytesIO(self.data[start : end or None])
        file.name = self.name
        return file


Media = Path | InMemory


def open_media(source: str | BytesIO) -> InputContainer:
    """The whitelist keeps a playlist off the network, and one that came from memory off the disk too.
    As plain `options`, it would crash av 14 to 16 on an FLV file."""
    protocols = "file,subfile" if isinstance(source, str) else "none"
    return av.open(source, "r", container_options={"protocol_whitelist": protocols}, **LENIENT_TAGS)


def link_spans(data: bytes | mmap.mmap) -> list[tuple[int, int]]:
    """Return where each link of a chained Ogg file starts and ends, or the one span of any other. The last end is 0."""
    starts = [0]
    if data[: len(OGG_PAGE)] == OGG_PAGE:
        # A link begins with the first pages of all its tracks, one after another.
        firsts = [page.start() for page in re.finditer(OGG_FIRST_PAGE, data)]
        known = {-1, *firsts}
        starts += [at for at in firsts if data.rfind(OGG_PAGE, 0, at) not in known]
    return list(zip(starts, [*starts[1:], 0], strict=True))


def links(path: Media) -> Iterable[str | BytesIO]:
    """Return what FFmpeg is to open for the file, or for each link of a chained Ogg file.

    A link may have its own rate or codec, which FFmpeg's demuxer refuses or mistimes, according to its version.
    """
    if isinstance(path, InMemory):
        return starmap(path.open, link_spans(path.data))
    url, spans = f"file:{path}", []  # The prefix keeps a name with a colon a file name.
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(OGG_PAGE)) == OGG_PAGE:
                with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                    spans = link_spans(data)
    return [f"subfile,,start,{start},end,{end},,:{url}" for start, end in spans] if spans[1:] else [url]


def list_tracks(container: InputContainer) -> str:
    def describe(number: int, track: av.AudioStream) -> str:
        tags = ", ".join(tag for tag in (track.language, track.metadata.get("title")) if tag and tag != "und")
        return f"{number} ({tags})" if tags else str(number)

    return ", ".join(describe(*numbered) for numbered in enumerate(container.streams.audio, 1))


def choose_track(container: InputContainer, path: Media, number: int) -> av.AudioStream:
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
