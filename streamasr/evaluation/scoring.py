"""Word error rate."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

import jiwer
from whisper_normalizer.english import EnglishTextNormalizer

from streamasr.protocol import Final

Outcome = list[tuple[str, str]]
"""A clip's words as said and as heard. One of a pair is empty for an insertion or a deletion."""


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


def align_words(references: Sequence[str], hypotheses: Sequence[str], verbatim: bool = False) -> list[Outcome]:
    """Compare after Whisper's English normaliser, or only lower-casing if `verbatim`."""
    normalise = str.lower if verbatim else EnglishTextNormalizer()
    found = jiwer.process_words(list(map(normalise, references)), list(map(normalise, hypotheses)))
    return [
        [
            pair
            for run in runs
            for pair in zip_longest(
                said[run.ref_start_idx : run.ref_end_idx], heard[run.hyp_start_idx : run.hyp_end_idx], fillvalue=""
            )
        ]
        for said, heard, runs in zip(found.references, found.hypotheses, found.alignments, strict=True)
    ]


def count_errors(outcomes: Iterable[Outcome]) -> WordErrors:
    pairs = [pair for outcome in outcomes for pair in outcome]
    deletions, insertions = sum(not heard for _, heard in pairs), sum(not said for said, _ in pairs)
    wrong = sum(said != heard for said, heard in pairs)
    return WordErrors(len(pairs) - insertions, wrong - deletions - insertions, deletions, insertions)


def word_errors(references: Sequence[str], hypotheses: Sequence[str], verbatim: bool = False) -> WordErrors:
    return count_errors(align_words(references, hypotheses, verbatim))
