"""Finds what a correction names in the text. It may have been misheard both times, so the sound counts."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from streamasr.dictation.editing import Span, has_words
from streamasr.text.sounds import sound_of
from streamasr.text.spoken import spoken_words

WORD = re.compile(r"[$€£]|\w+(?:['.,:/@]\w+)*|%")
ALIKE = 0.78
"""The least likeness at which one phrase is taken for another."""
OTHER_READING = 0.9
"""The likeness of a phrase that the recognizer itself has weighed against the one that it wrote."""


class Found(NamedTuple):
    """The greatest is the most alike, and of those the last."""

    likeness: float
    span: Span


def letters_of(text: str) -> str:
    return "".join(spoken_words(text)).replace("'", "")


def likeness(one: str, other: str) -> float:
    """From 0 to 1. Metaphone has no vowels, so the letters count too."""
    first, second = sound_of(one), sound_of(other)
    consonants = Levenshtein.normalized_similarity(first.consonants, second.consonants)
    letters = Indel.normalized_similarity(first.letters, second.letters)
    return (consonants + letters) / 2 if consonants >= ALIKE else 0.0


def runs(text: str, most: int) -> Iterator[Span]:
    """Yield each run of up to `most` words on one line."""
    words = list(WORD.finditer(text))
    for at, first in enumerate(words):
        spans = (Span(first.start(), last.end()) for last in words[at : at + most])
        yield from (span for span in spans if "\n" not in span.of(text))


def find(text: str, phrase: str, readings: Sequence[str] = (), unlike: str = "") -> Found | None:
    """Return the last place where `phrase` stands, or else the most alike. A mark is found as it is.

    readings: what else the speaker may have said. unlike: what is to be written there, and so is not what is wrong.
    """
    if not has_words(phrase):
        marks = [Span(*mark.span()) for mark in re.finditer(rf"{re.escape(phrase)}(?![0-9a-z])", text) if phrase]
        return Found(1.0, marks[-1]) if marks else None
    wanted, others, found = letters_of(phrase), set(map(letters_of, readings)), []
    for span in runs(text, len(WORD.findall(phrase)) + 2):
        written, letters = span.of(text), letters_of(span.of(text))
        is_right = written == unlike or (unlike in WORD.findall(written) and letters != wanted)
        if letters and not is_right:
            found.append(Found(max(likeness(wanted, letters), OTHER_READING * (letters in others)), span))
    return max((each for each in found if each.likeness >= ALIKE), default=None)
