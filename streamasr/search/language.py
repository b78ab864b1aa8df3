"""What the search knows of words: it scores each label by its spelling, whatever pieces a word comes in."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamasr.search.automaton import ANYTHING, Automaton, follow, seek
from streamasr.search.compiled import inner
from streamasr.search.graph import NONE
from streamasr.units import Floats, Ints

SPACE = ord(" ")
END = 0
"""The symbol after an utterance's last space."""
BREAK = "\t"
"""The spelling of a label that stands exactly where one word or pause ends and the next begins. It reads as a space."""
SCOPE = np.dtype([("low", "i4"), ("high", "i4"), ("best", "f4"), ("spent", "f4")])

Context = tuple[int, int, int, int]
"""The nodes reached in the lexicon, the n-gram model and the hotwords, and a hash of the last two words or 0."""


class Language(NamedTuple):
    """Label n is spelled letters[starts[n]:starts[n + 1]], in code points. The last label ends the utterance.

    The lexicon and the hotwords read letters. The n-gram model reads the words that the lexicon puts out, and
    each label under `whole_words` as a word of that number. A word earns `word_bonus`. All but the hotwords'
    scores are multiplied by `weight`. A scope is the words from `low` up to `high`, with their `best` unigram.
    Look-ahead adds each word's `credits`, less what the scope has `spent` of them.
    If `word_dependent`, paths do not merge unless they agree on the word before the current one.
    """

    starts: Ints
    letters: Ints
    lexicon: Automaton = ANYTHING
    ngrams: Automaton = ANYTHING
    hotwords: Automaton = ANYTHING
    weight: float = 1.0
    word_bonus: float = 0.0
    whole_words: int = 0
    scopes: np.ndarray = np.zeros(0, SCOPE)
    credits: Floats = np.zeros(0, np.float32)
    word_dependent: bool = False


def code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le"), "<i4").copy()


def open_language(spellings: Sequence[str]) -> Language:
    """Allow any sequence of labels at no cost. A spelling that begins a word begins with a space, or follows one."""
    spellings = [*spellings, chr(SPACE) + chr(END)]
    starts = np.cumsum([0, *map(len, spellings)], dtype=np.int32)
    return Language(starts, code_points("".join(spellings).replace(BREAK, " ")))


@inner
def spell(language: Language, context: Context, label: int) -> tuple[float, Context]:
    """Return the score of `label` after `context`, and the context after it."""
    lexicon, ngrams, hotwords = language.lexicon, language.ngrams, language.hotwords
    node, history, match, recent = context
    score = 0.0
    if label < language.whole_words or (language.whole_words and label == language.starts.size - 2):
        history, weight, _ = follow(ngrams.nodes, ngrams.edges, history, min(label, language.whole_words))
        score += language.weight * (weight + language.word_bonus)
    for index in range(language.starts[label], language.starts[label + 1]):
        letter = language.letters[index]
        node, weight, word = follow(lexicon.nodes, lexicon.edges, node, letter)
        match, bonus, _ = follow(hotwords.nodes, hotwords.edges, match, letter)
        score += language.weight * weight + bonus
        if score == -np.inf:
            break
        if word != NONE:
            history, weight, _ = follow(ngrams.nodes, ngrams.edges, history, word)
            score += language.weight * (weight + language.word_bonus)
        if language.word_dependent and letter != SPACE:
            recent = recent & ~0x7FFF | (recent * 251 + letter) & 0x7FFF | 0x8000
        elif recent & 0x8000:
            recent = (recent & 0x7FFF) << 16
    return score, (node, history, match, recent)


@inner
def look_ahead(language: Language, history: int, scope: int) -> tuple[int, float, float]:
    """Return the history that still matters to the words in `scope`, the back-off weights on the way to it,
    and the best score of any of those words after it. Paths whose histories no longer matter can then merge."""
    nodes, edges, words = language.ngrams.nodes, language.ngrams.edges, language.scopes[scope]
    at, paid, owed, best = history, 0.0, 0.0, -np.inf
    while nodes[at].fallback != NONE:
        node = nodes[at]
        index = seek(edges, node.first, node.last, words.low)
        while index < node.last and edges[index].symbol < words.high:
            best = max(best, owed + edges[index].weight + language.credits[edges[index].symbol])
            index += 1
        at = node.fallback
        if best == -np.inf:
            history, paid = at, paid + node.weight
        else:
            owed += node.weight
    return (
        history,
        language.weight * paid,
        language.weight * (max(best, owed + words.best) - words.spent + language.word_bonus),
    )
