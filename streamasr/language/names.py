"""Rare names among the hotwords. A model that spells writes an unknown name as it sounds, and is unsure of it."""

from collections.abc import Sequence
from functools import lru_cache
from math import log10

from rapidfuzz import process
from rapidfuzz.distance import Indel

from streamasr.language.phrases import Phrase
from streamasr.protocol import Word
from streamasr.text.readings import divided
from streamasr.text.sounds import are_homophones, sound_of
from streamasr.text.spoken import folded
from streamasr.text.tokens import STOP

SHORT, MOST_GAIN, LONG_LIST = 4, 0.8, 100
SURE, ALIKE, MOST_WORDS, FEWEST_CONSONANTS = 0.85, 0.7, 3, 3


def strengthened(phrase: Phrase, listed: int) -> Phrase:
    """A long word has many spellings, and so needs more help. It is also seldom heard by chance, unless
    many are `listed`."""
    letters = max(map(len, phrase.spoken.split()))
    gain = min(MOST_GAIN, max(0, letters / SHORT - 1)) * min(1, LONG_LIST / listed)
    return phrase._replace(weight=phrase.weight * (1 + gain))


def key(letters: str) -> str:
    """The voiced and voiceless consonants that are most often taken for each other are one."""
    return sound_of(letters).consonants.translate(str.maketrans("0BJV", "TPXF"))


def in_place_of(words: list[Word], name: str) -> list[Word]:
    whole = Word("", words[0].start, words[-1].end, min(word.confidence for word in words))
    return list(divided(whole, name, "", words[-1].written[len(words[-1].written.rstrip(".,?!:")) :]))


def is_name(words: list[Word], at: int) -> bool:
    """Whether the word has a capital in the middle of a sentence."""
    return at > 0 and words[at].written[:1].isupper() and not STOP.search(words[at - 1].written)


class Names:
    """The hotwords that are written with a capital. The more there are, the more alike a stretch must sound."""

    def __init__(self, phrases: Sequence[Phrase] = ()) -> None:
        named = [phrase.spoken for phrase in phrases if not phrase.written.islower()]
        keys = {name: key(name.replace(" ", "")) for name in named}
        self._names = [name for name in named if len(keys[name]) >= FEWEST_CONSONANTS]
        self._keys = [keys[name] for name in self._names]
        self._listed = {word for phrase in phrases for word in phrase.spoken.split()}
        self._alike = ALIKE + log10(max(1, len(self._names) / 30)) / 10
        self._nearest = lru_cache(256)(self._find)

    def _find(self, letters: str) -> tuple[float, str]:
        close = process.extract(key(letters), self._keys, scorer=Indel.normalized_similarity, score_cutoff=self._alike)
        scores = [
            ((2 * consonants + Indel.normalized_similarity(letters, self._names[at])) / 3, self._names[at])
            for _, consonants, at in close
        ]
        return max(scores, default=(0.0, ""))

    def mended(self, words: list[Word]) -> list[Word]:
        """Return `words`, with a listed name for each doubtful stretch that sounds like it, and for each name that
        sounds the same: however sure the model is, it cannot have heard the spelling."""
        found = []
        for first in range(len(words) if self._names else 0):
            for end in range(first + 1, min(len(words), first + MOST_WORDS) + 1):
                said = [folded(word.word) for word in words[first:end]]
                doubtful = self._is_doubtful(words[first:end])
                if (doubtful or (end - first == 1 and is_name(words, first))) and self._listed.isdisjoint(said):
                    likeness, name = self._nearest(letters := "".join(said).replace("'", ""))
                    if doubtful or are_homophones(letters, name):
                        found.append((likeness, name, first, end))
        mended = [[word] for word in words]
        for likeness, name, first, end in sorted(found, reverse=True):
            if likeness >= self._alike and mended[first:end] == [[word] for word in words[first:end]]:
                mended[first:end] = [in_place_of(words[first:end], name), *[[]] * (end - first - 1)]
        return [word for stretch in mended for word in stretch]

    @staticmethod
    def _is_doubtful(words: list[Word]) -> bool:
        """The model must itself take it for a name, and no sentence may end inside it."""
        named = any(word.written[:1].isupper() and word.confidence < SURE for word in words)
        return named and all(word.written[-1:].isalpha() for word in words[:-1])
