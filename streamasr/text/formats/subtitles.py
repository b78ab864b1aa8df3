"""SubRip and WebVTT."""

import html
from collections.abc import Iterable, Iterator

from streamasr.protocol import Final, Seconds
from streamasr.text.formats.cues import DEFAULT_LAYOUT, cues
from streamasr.text.formats.cutting import Layout
from streamasr.text.formats.sentences import speaker_name


def timestamp(seconds: Seconds, point: str) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02}{point}{milliseconds % 1000:03}"


def subtitles(finals: Iterable[Final], vtt: bool, layout: Layout = DEFAULT_LAYOUT) -> Iterator[str]:
    """Yield the blocks of a subtitle file, each ending in a newline and wanting a blank line after it.

    WebVTT has a tag for each cue's speaker. In SubRip, the text names whoever takes over.
    """
    if vtt:
        yield "WEBVTT\n"
    for number, cue in enumerate(cues(finals, layout, labelled=not vtt), 1):
        times = " --> ".join(timestamp(seconds, "." if vtt else ",") for seconds in (cue.start, cue.end))
        voice = f"<v {speaker_name(cue.speaker)}>" if cue.speaker else ""
        text = voice + html.escape(cue.text, quote=False) if vtt else cue.text
        yield f"{number}\n{times}\n{text}\n"
