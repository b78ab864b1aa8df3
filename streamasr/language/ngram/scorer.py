"""Scores words by an n-gram model, outside the search."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from streamasr.language.ngram.model import ROOT
from streamasr.search.automaton import Automaton, follow
from streamasr.search.compiled import inner
from streamasr.search.graph import NONE
from streamasr.search.language import END, Language, code_points
from streamasr.units import Ints


@inner
def weigh(lexicon: Automaton, ngrams: Automaton, symbols: Ints, spelled: bool, history: int) -> float:
    total, node = 0.0, 0
    for word in symbols:
        if spelled:
            node, weight, word = follow(lexicon.nodes, lexicon.edges, node, word)
            total += weight
        if word != NONE:
            history, weight, _ = follow(ngrams.nodes, ngrams.edges, history, word)
            total += weight
    return total


class NgramScorer:
    """Gives words what `language` gives them for its n-grams. `spellings` are those of its labels."""

    def __init__(self, language: Language, spellings: Sequence[str] = ()) -> None:
        self._language, self._spellings = language, spellings

    @cached_property
    def _labels(self) -> dict[str, int]:
        return {word: label for label, word in enumerate(self._spellings)}

    def sentence(self, words: Sequence[str]) -> float:
        return self._score(words, 0)

    def ending(self, words: Sequence[str]) -> float:
        """Score the end of a sentence whose start is not known."""
        return self._score(words, ROOT)

    def _score(self, words: Sequence[str], history: int) -> float:
        language, spelled = self._language, not self._language.whole_words
        if spelled:
            symbols = code_points(" ".join([*words, chr(END)]))
        else:
            symbols = np.array([*map(self._labels.__getitem__, words), language.whole_words], np.int32)
        total = weigh(language.lexicon, language.ngrams, symbols, spelled, history)
        return language.weight * (total + language.word_bonus * (len(words) + 1))
