"""Finds the hotwords that the search has missed. A model that spells writes a rare name as it sounds."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import log
from typing import Protocol

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel

from streamasr.language.phrases import Phrase
from streamasr.protocol import Word
from streamasr.text.pronunciation import distance
from streamasr.text.readings import divided
from streamasr.text.sounds import sound_of
from streamasr.text.spoken import folded
from streamasr.units import Floats

MOST_WORDS, HISTORY, UNSURE = 3, 4, 0.6
SHORTLIST, CANDIDATES, ALIKE = 8, 2, 0.42
PRIOR_WEIGHT, SOUND_COST, UNLISTED = 0.8, 10.0, 100
"""A name is refunded most of what the model charges for its spelling. In place of that it pays for its distance from
what was written, and for being one among those listed and so many others."""


class Scorer(Protocol):
    def posterior(self, frames: Floats, before: str, text: str) -> float:
        """Return the log probability of `text` over these frames, after the text `before`."""

    def prior(self, text: str) -> float:
        """Return its log probability with no audio."""


def key(letters: str) -> str:
    """The voiced and voiceless consonants that are most often taken for each other are one."""
    return sound_of(letters).consonants.translate(str.maketrans("0BJV", "TPXF"))


def last_marks(words: list[Word]) -> str:
    return words[-1].written[len(words[-1].written.rstrip(".,?!:")) :]


def in_place_of(words: list[Word], name: str) -> list[Word]:
    whole = Word("", words[0].start, words[-1].end, min(word.confidence for word in words))
    return list(divided(whole, name, "", last_marks(words)))


def may_be_a_name(words: list[Word]) -> bool:
    """The model takes it for one, or is unsure of it, and has put no mark inside it."""
    doubtful = any(word.written[:1].isupper() or word.confidence < UNSURE for word in words)
    return doubtful and all(word.written[-1:].isalpha() for word in words[:-1])


class Names:
    """Their sound suggests where hotwords may be, and the audio decides."""

    def __init__(self, phrases: Sequence[Phrase], scorer: Scorer) -> None:
        self._names, self._scorer = phrases, scorer
        self._keys = [key(name.spoken.replace(" ", "")) for name in phrases]
        self._listed = {word for phrase in phrases for word in phrase.spoken.split()}
        self._nearest = lru_cache(256)(self._find)

    def _find(self, letters: str) -> list[tuple[float, Phrase]]:
        close = process.extract(key(letters), self._keys, scorer=Indel.normalized_similarity, limit=SHORTLIST)
        names = (self._names[at] for _, _, at in close)
        found = sorted((distance(letters, name.spoken.replace(" ", "")), name) for name in names)
        return [(apart, name) for apart, name in found[:CANDIDATES] if apart < ALIKE]

    def _candidates(self, words: list[Word]) -> Iterator[tuple[float, Phrase, slice]]:
        for first in range(len(words)):
            for end in range(first + 1, min(len(words), first + MOST_WORDS) + 1):
                said = [folded(word.word) for word in words[first:end]]
                if may_be_a_name(words[first:end]) and self._listed.isdisjoint(said):
                    yield from ((*near, slice(first, end)) for near in self._nearest("".join(said).replace("'", "")))

    def _gain(self, words: list[Word], where: slice, text: str, frames: list[Floats]) -> float:
        """Return how much likelier `text` is than that stretch. A word on either side is heard with it."""
        first, end, written = max(0, where.start - 1), where.stop + 1, [word.written for word in words]
        heard, before = np.concatenate(frames[first:end]), " ".join(written[:first][-HISTORY:])
        changed = [*written[first : where.start], text + last_marks(words[where]), *written[where.stop : end]]
        new, old = (self._scorer.posterior(heard, before, " ".join(each)) for each in (changed, written[first:end]))
        return new - old

    def mended(self, words: list[Word], frames: list[Floats]) -> list[Word]:
        """Return `words`, with each listed name in place of the stretch that was written for it.

        frames: each word's, up to the start of the next.
        """
        found = []
        for apart, name, where in self._candidates(words):
            text = name.spoken if name.written.islower() else name.spoken.title()
            refund = -PRIOR_WEIGHT * min(1, name.weight) * self._scorer.prior(text)
            cost = SOUND_COST * apart + log(len(self._names) + UNLISTED)
            found.append((self._gain(words, where, text, frames) + refund - cost, name.spoken, where))
        mended = [[word] for word in words]
        for score, spoken, where in sorted(found, key=lambda each: -each[0]):
            if score > 0 and mended[where] == [[word] for word in words[where]]:
                mended[where] = [in_place_of(words[where], spoken), *[[]] * (len(words[where]) - 1)]
        return [word for stretch in mended for word in stretch]
