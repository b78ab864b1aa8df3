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


def join_continued(finals: Iterable[Final]) -> Iterator[Final]:
    """Merge each final with those that continue it."""
    held = None
    for final in finals:
        if held and final.continues:
            words = rewritten(held.words + final.words, final.joined[-len(held.words) - len(final.words) :])
            held = replace(held, words=words, text=text_of(word.written for word in words), end=final.end)
        else:
            yield from [held] if held else []
            held = final
    yield from [held] if held else []
