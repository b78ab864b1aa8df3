"""SubRip and WebVTT cues."""

import html
import textwrap
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from streamasr.protocol import Final, Seconds

LINE_CHARACTERS = 42
CUE_CHARACTERS, CUE_SECONDS = 76, 7.0


class Cue(NamedTuple):
    start: Seconds
    end: Seconds
    text: str


def cues(final: Final) -> Iterator[Cue]:
    """Split a final into cues of about two lines."""
    cue = None
    for word in final.words:
        text = f"{cue.text} {word.written}".rstrip() if cue else ""
        if cue and (not word.written or (len(text) <= CUE_CHARACTERS and word.end - cue.start <= CUE_SECONDS)):
            cue = Cue(cue.start, word.end, text)
        elif word.written:
            yield from [cue] if cue else []
            cue = Cue(word.start, word.end, word.written)
    yield from [cue] if cue else []


def timestamp(seconds: Seconds, point: str) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02}{point}{milliseconds % 1000:03}"


def subtitles(finals: Iterable[Final], vtt: bool) -> Iterator[str]:
    """Yield the blocks of a subtitle file, each ending in a newline and wanting a blank line after it."""
    if vtt:
        yield "WEBVTT\n"
    for number, cue in enumerate((cue for final in finals for cue in cues(final)), 1):
        times = " --> ".join(timestamp(seconds, "." if vtt else ",") for seconds in (cue.start, cue.end))
        text = textwrap.fill(cue.text, LINE_CHARACTERS)
        yield f"{number}\n{times}\n{html.escape(text, quote=False) if vtt else text}\n"
