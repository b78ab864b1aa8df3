"""Plain text, in paragraphs."""

from collections.abc import Iterable, Iterator

from streamasr.protocol import Final
from streamasr.text.formats.sentences import LONG_PAUSE, Sentence, label, sentences

FULL_CHARACTERS = 1200
"""The pause that ends a paragraph shrinks as that grows, to nothing at this length."""


def written(paragraph: list[Sentence], times: bool) -> str:
    minutes, seconds = divmod(int(paragraph[0].start), 60)
    time = f"[{minutes // 60:02}:{minutes % 60:02}:{seconds:02}] " if times else ""
    return time + label(paragraph[0].speaker) + " ".join(sentence.text for sentence in paragraph)


def paragraphs(finals: Iterable[Final], times: bool = False) -> Iterator[str]:
    """Yield a paragraph for each turn or long pause. times: begin each with its time."""
    held: list[Sentence] = []
    length = 0
    for sentence in sentences(finals):
        enough = LONG_PAUSE * (1 - length / FULL_CHARACTERS)
        if held and (sentence.speaker != held[-1].speaker or sentence.start - held[-1].end >= enough):
            yield written(held, times)
            held, length = [], 0
        held.append(sentence)
        length += len(sentence.text)
    if held:
        yield written(held, times)
