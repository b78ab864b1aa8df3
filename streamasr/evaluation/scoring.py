"""Word error rate."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import jiwer
from whisper_normalizer.english import EnglishTextNormalizer

from streamasr.protocol import Final


class WordErrors(NamedTuple):
    words: int
    substitutions: int
    deletions: int
    insertions: int

    @property
    def percent(self) -> float:
        return 100 * (self.substitutions + self.deletions + self.insertions) / max(1, self.words)


def spoken(finals: Iterable[Final]) -> str:
    return " ".join(word.word for final in finals for word in final.words)


def word_errors(references: Sequence[str], hypotheses: Sequence[str], verbatim: bool = False) -> WordErrors:
    """Count over the whole set, after Whisper's English normaliser, or only lower-casing if `verbatim`."""
    normalise = str.lower if verbatim else EnglishTextNormalizer()
    found = jiwer.process_words(list(map(normalise, references)), list(map(normalise, hypotheses)))
    words = found.hits + found.substitutions + found.deletions
    return WordErrors(words, found.substitutions, found.deletions, found.insertions)
