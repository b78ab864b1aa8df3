"""Joins finals that are one sentence."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from streamasr.protocol import Final, Word


def text_of(written: Iterable[str]) -> str:
    return " ".join(filter(None, written))


def rewritten(words: list[Word], written: list[str]) -> list[Word]:
    """Return `words`, with the last of them written anew."""
    kept = len(words) - len(written)
    return words[:kept] + [replace(word, written=text) for word, text in zip(words[kept:], written, strict=True)]


def merged(finals: list[Final]) -> Final:
    """Return one final for several, of which each continues the one before."""
    first = replace(finals[0], continues=False, joined=[])
    if len(finals) == 1:
        return first
    words = list(first.words)
    for final in finals[1:]:
        words += final.words
        if joined := final.joined[-len(words) :]:
            words[-len(joined) :] = rewritten(words[-len(joined) :], joined)
    return replace(first, words=words, text=text_of(word.written for word in words), end=finals[-1].end)


def join_continued(finals: Iterable[Final]) -> Iterator[Final]:
    """Merge each final with those of the same speaker that continue it."""
    held: list[Final] = []
    for final in finals:
        if held and not (final.continues and final.speaker == held[-1].speaker):
            yield merged(held)
            held = []
        held.append(final)
    if held:
        yield merged(held)
