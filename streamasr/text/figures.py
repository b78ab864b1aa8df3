"""How a model writes figures, where several go together or one is more than a number."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from streamasr.protocol import Word
from streamasr.text.tokens import Figure

FIGURES = re.compile("[0-9%$€£]")
GROUPS = re.compile(r"(?:-?\d+ ){2}-?\d+[.,?!]?")
HYPHENATED = re.compile(r"(?!(?:19|20)\d\d )\d{3,}(?<!0) -\d{4,}[.,?!]?")
"""Two groups that are no range of years or of round numbers."""
CODE = re.compile(r"-?(?:(?=\w*\d)(?=\w*[A-Z]|\d+x\d)(?!\d+[AP]M)\w+|\d+(?:\.\d+){2,})[.,?!:]?")
"""Digits with capitals, unless they are a time; a size; or three numbers with dots."""
PLAIN = re.compile(r"[^:]*\d[.,]?\d[^:]*")
"""Two digits or more. What a model takes for a time may be a price."""
FUSED = re.compile(r"(\S+\.[a-z]{2,3})(slash|colon)([.,?!]?)")
TIME = r"(?:0?[1-9]|1[0-2])[.:][0-5](?: -)?\d"
DOTTED_TIME = re.compile(rf"{TIME}(?: (?:to|and|or|until) {TIME})? ?(?:[ap]\.?m|o'clock)\b", re.IGNORECASE)
TIME_WORDS = 6


class Figures(NamedTuple):
    """The `compound` ones stand as the model wrote them. The `plain` ones do where the rules find no one reading."""

    compound: Sequence[Figure] = ()
    plain: Sequence[Figure] = ()


NO_FIGURES = Figures()


def text_from(words: Sequence[Word], first: int, count: int) -> str:
    return " ".join(word.written for word in words[first : first + count])


def in_strings(words: Sequence[Word]) -> set[int]:
    """Return the places of groups of digits that make a string, as in a telephone number."""
    return {
        at
        for pattern, count in ((GROUPS, 3), (HYPHENATED, 2))
        for first in range(len(words) - count + 1)
        if pattern.fullmatch(text_from(words, first, count))
        for at in range(first, first + count)
    }


def compounds(words: Sequence[Word]) -> set[int]:
    """Return the places of figures that their words would not give back: B2B, 4x4, 1.2.3, 18-25, 9-to-5."""
    starts = [at for at, word in enumerate(words) if not at or re.match(r"[\w$€£]", word.written)]
    chains = (range(*ends) for ends in pairwise([*starts, len(words)]))
    figures = ([at for at in chain if FIGURES.search(words[at].written)] for chain in chains)
    hyphenated = {at for chain in figures if len(chain) > 1 for at in chain}
    return hyphenated | {at for at, word in enumerate(words) if CODE.fullmatch(word.written)}


def stands_for(form: str, word: str) -> bool:
    """Whether a word is the first of those said for a figure. The others are written as nothing."""
    return bool(FIGURES.search(form)) and not FIGURES.search(word)


def figures_in(words: Sequence[Word], forms: Sequence[str]) -> Figures:
    """forms: how each word is written, without its marks."""
    starts, compound = [at for at, form in enumerate(forms) if form], compounds(words)
    spans = (range(*ends) for ends in pairwise([*starts, len(words)]))
    found = [Figure(forms[span[0]], span) for span in spans if stands_for(forms[span[0]], words[span[0]].word)]
    return Figures(
        [figure for figure in found if figure.words[0] in compound],
        [figure for figure in found if PLAIN.fullmatch(figure.text)],
    )


def with_times(words: Sequence[Word]) -> Iterator[Word]:
    """A model may write a time as a decimal, and hyphenate its minutes: 9.45 pm, 9.4-5 pm."""
    at = 0
    while at < len(words):
        word, at = words[at], at + 1
        if word.written[:1].isdigit() and DOTTED_TIME.match(text_from(words, at - 1, TIME_WORDS)):
            if re.match(r"-\d(?!\d|[.:]\d)", text_from(words, at, 1)):
                word, at = replace(word, end=words[at].end, written=word.written + words[at].written[1:]), at + 1
            word = replace(word, written=re.sub(r"(?<=\d)\.(?=\d)", ":", word.written))
        yield word


def unfused(words: list[Word]) -> Iterator[Word]:
    """A model may write the name of a sign on to an address, as in "example.comslash"."""
    for word in words:
        if fused := FUSED.fullmatch(word.written):
            middle, (address, sign, mark) = (word.start + word.end) / 2, fused.groups()
            yield replace(word, word=word.word.removesuffix(sign), end=middle, written=address)
            yield replace(word, word=sign, start=middle, written=sign + mark)
        else:
            yield word
