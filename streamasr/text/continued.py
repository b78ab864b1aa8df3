"""Splits finals at pauses, and joins those that are one sentence."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from itertools import pairwise
from statistics import fmean

from msgspec.structs import replace

from streamasr.protocol import Final, Seconds, Word
from streamasr.text.rules import FILLERS
from streamasr.text.style import STOPS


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


def split_at(final: Final, pauses: list[Seconds]) -> Iterator[Final]:
    """Split a final between the words around each of the sorted `pauses`, unless they are written as one."""
    words, middles = final.words, [(word.start + word.end) / 2 for word in final.words]
    cuts = {bisect(middles, pause) for pause in pauses[bisect(pauses, middles[0]) : bisect(pauses, middles[-1])]}
    cuts = {cut for cut in cuts if cut < len(words) and (words[cut].written or words[cut].word in FILLERS)}
    for first, end in pairwise([0, *sorted(cuts), len(words)]):
        own = words[first:end]
        written = [word.written for word in own]
        if first:
            before = text_of(word.written for word in words[:first])
            goes_on = before[-1:] not in ("", *STOPS) and final.text.endswith(STOPS)
            joined = [words[first - 1].written, *written] if goes_on else []
        else:
            joined = final.joined[: len(final.joined) - len(words) + end] if final.joined else []
        yield replace(
            final,
            reason=final.reason if end == len(words) else "endpoint",
            start=own[0].start,
            end=own[-1].end,
            text=text_of(written),
            words=own,
            confidence=fmean(word.confidence for word in own),
            continues=bool(joined),
            joined=joined,
        )
