"""Puts a file's frames at the times that FFmpeg's command line gives them."""

from collections import deque
from collections.abc import Callable, Iterator
from datetime import timedelta
from itertools import islice

import av
from av.container import InputContainer
from av.format import Flags

from streamasr.audio.media import Media, choose_track, decode, links, list_tracks, open_media
from streamasr.errors import StreamasrError

MIN_RATE, MAX_RATE = 1000, 768_000
JITTER = 0.015
"""Seconds by which timestamps wander in an undamaged file. A lost packet is longer."""
STEADY, DISCONTINUOUS = (-108_000.0, 108_000.0), (-0.1, 10.0)
"""A jump outside these seconds is a new clock, not time that passed: FFmpeg's dts_error_threshold, and for formats
whose clock may restart, such as MPEG-TS, its dts_delta_threshold."""
DOUBTFUL_SECONDS, LOOK_AHEAD = 1.0, 500
"""So long a jump is believed only if it still holds so many frames later."""
NOTABLE_SECONDS, MOST_FAULTS = 0.1, 20

Warn = Callable[[str], None]


def moment(seconds: float) -> str:
    return f"{seconds:.1f} s" + (f" ({timedelta(seconds=int(seconds))})" if seconds >= 60 else "")


class Timeline:
    """Yields a track's frames, and the seconds of silence between them. No sound is dropped: where timestamps go
    back, the frames follow on, and the silences after them are shortened to make up for it."""

    def __init__(self, path: Media, track: int, warn: Warn) -> None:
        self._path, self._track, self._warn = path, track, warn
        self._seconds, self._heard = 0.0, False
        self._faults, self._last_fault = 0, -DOUBTFUL_SECONDS
        self._held: list[str] = []

    def __iter__(self) -> Iterator[av.AudioFrame | float]:
        for link in links(self._path):
            try:
                with open_media(link) as container:
                    yield from self._follow(container)
            except av.FFmpegError, StreamasrError:
                if not self._heard:
                    raise
                self._fault("is damaged")
            self._release()
        if not self._heard:
            raise StreamasrError(f"cannot read {self._path}: it holds no audio that can be decoded")

    def _follow(self, container: InputContainer) -> Iterator[av.AudioFrame | float]:
        track = choose_track(container, self._path, self._track)
        if container.streams.audio[1:] and not (self._track or self._heard):
            number, tracks = container.streams.audio.index(track) + 1, list_tracks(container)
            self._warn(f"{self._path}: using audio track {number}; --track chooses among {tracks}")
        restarts, tick = container.format.flags & Flags.ts_discont.value, float(track.time_base or 0)
        origin = None if container.start_time is None else container.start_time / av.time_base - self._seconds
        items, ahead, (earliest, latest) = decode(container, track), deque[av.AudioFrame | str](), STEADY
        while item := ahead.popleft() if ahead else next(items, None):
            if isinstance(item, str):
                self._fault(item)
                continue
            if not MIN_RATE <= item.rate <= MAX_RATE:
                raise StreamasrError(
                    f"{self._path} claims {item.rate} samples a second, outside {MIN_RATE} to {MAX_RATE}"
                )
            if item.pts is not None:
                offset = item.pts * tick - self._seconds
                if origin is None or not earliest <= offset - origin <= latest:
                    origin = offset
                if offset - origin > DOUBTFUL_SECONDS and not restarts:
                    ahead.extend(islice(items, LOOK_AHEAD - len(ahead)))
                    offset = min(offset, last_start([item, *ahead], tick) - self._seconds)
                if offset - origin > JITTER:
                    yield self._pass(offset - origin)
                earliest, latest = DISCONTINUOUS if restarts else STEADY
            self._seconds, self._heard = self._seconds + item.samples / item.rate, True
            self._release()
            yield item

    def _pass(self, seconds: float) -> float:
        if self._heard and seconds > NOTABLE_SECONDS:
            self._fault(f"lacks {seconds:.1f} s of sound")
        self._seconds += seconds
        return seconds

    def _fault(self, fault: str) -> None:
        """Faults close together are one."""
        if self._seconds - self._last_fault >= DOUBTFUL_SECONDS and self._faults <= MOST_FAULTS:
            self._faults += 1
            more = "; no more of its faults are listed" if self._faults > MOST_FAULTS else ""
            self._held.append(f"{self._path} {fault} at {moment(self._seconds)}{more}")
        self._last_fault = self._seconds

    def _release(self) -> None:
        """Warnings wait for the first sound, since a file with none gets one error instead."""
        while self._heard and self._held:
            self._warn(self._held.pop(0))


def last_start(items: list[av.AudioFrame | str], tick: float) -> float:
    """Return when the frames begin, reckoned back from the last timestamp among them."""
    start = elapsed = 0.0
    for item in items:
        if not isinstance(item, str):
            start = start if item.pts is None else item.pts * tick - elapsed
            elapsed += item.samples / item.rate
    return start
