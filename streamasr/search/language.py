"""What the search knows of words: it scores each label by its spelling, whatever pieces a word comes in."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamasr.search.automaton import ANYTHING, Automaton, follow
from streamasr.search.compiled import inner
from streamasr.search.graph import NONE
from streamasr.units import Ints

SPACE = ord(" ")
END = 0
"""The symbol after an utterance's last space."""

Context = tuple[int, int, int]
"""The nodes reached in the lexicon, the n-gram model and the hotwords."""


class Language(NamedTuple):
    """Label n is spelled letters[starts[n]:starts[n + 1]], in code points. The last label ends the utterance.

    The lexicon and the hotwords read letters. The n-gram model reads the words that the lexicon puts out,
    each of which earns `word_bonus`. All but the hotwords' scores are multiplied by `weight`.
    """

    starts: Ints
    letters: Ints
    lexicon: Automaton = ANYTHING
    ngrams: Automaton = ANYTHING
    hotwords: Automaton = ANYTHING
    weight: float = 1.0
    word_bonus: float = 0.0


def open_language(spellings: Sequence[str]) -> Language:
    """Allow any sequence of labels at no cost. A spelling that begins a word begins with a space."""
    spellings = [*spellings, chr(SPACE) + chr(END)]
    starts = np.cumsum([0, *map(len, spellings)], dtype=np.int32)
    return Language(starts, np.array(list(map(ord, "".join(spellings))), np.int32))


@inner
def spell(language: Language, context: Context, label: int) -> tuple[float, Context]:
    """Return the score of `label` after `context`, and the context after it."""
    lexicon, ngrams, hotwords = language.lexicon, language.ngrams, language.hotwords
    node, history, match = context
    score = 0.0
    for index in range(language.starts[label], language.starts[label + 1]):
        node, weight, word = follow(lexicon.nodes, lexicon.edges, node, language.letters[index])
        match, bonus, _ = follow(hotwords.nodes, hotwords.edges, match, language.letters[index])
        score += language.weight * weight + bonus
        if score == -np.inf:
            break
        if word != NONE:
            history, weight, _ = follow(ngrams.nodes, ngrams.edges, history, word)
            score += language.weight * (weight + language.word_bonus)
    return score, (node, history, match)
