"""Praat's TextGrid, in its long text format."""

from collections.abc import Iterator, Mapping, Sequence

from streamasr.protocol import Seconds, Word


def intervals(words: Sequence[Word], seconds: Seconds) -> Iterator[tuple[Seconds, Seconds, str]]:
    """A tier must cover the whole recording, so pauses become empty intervals."""
    at = 0.0
    for word in [*words, Word("", seconds, seconds, 0)]:
        for start, end, text in (at, word.start, ""), (word.start, word.end, word.word):
            if round(end, 3) > round(start, 3):
                yield round(start, 3), round(end, 3), text
        at = word.end


def textgrid(tiers: Mapping[str, Sequence[Word]], seconds: Seconds) -> Iterator[str]:
    extent = ["xmin = 0", f"xmax = {round(seconds, 3)}"]
    yield from ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *extent, "tiers? <exists>"]
    yield from [f"size = {len(tiers)}", "item []:"]
    for number, (name, words) in enumerate(tiers.items(), 1):
        spans = list(intervals(words, seconds))
        yield f"    item [{number}]:"
        for line in 'class = "IntervalTier"', f'name = "{name}"', *extent, f"intervals: size = {len(spans)}":
            yield f"        {line}"
        for index, (start, end, text) in enumerate(spans, 1):
            yield f"        intervals [{index}]:"
            for line in f"xmin = {start}", f"xmax = {end}", 'text = "{}"'.format(text.replace('"', '""')):
                yield f"            {line}"
