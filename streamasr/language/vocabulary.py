"""What a model can be made to say, and the search spaces for that."""

from collections.abc import Sequence, Set
from pathlib import Path
from typing import NamedTuple, Protocol

from streamasr.errors import StreamasrError
from streamasr.language.ngram.model import ESCAPE_COST, load_ngrams
from streamasr.search.graph import Graph
from streamasr.search.language import open_language
from streamasr.search.space import Space

LM_WEIGHT, WORD_BONUS = 0.4, 8.0
"""The bonus offsets what an n-gram model charges for any word, which would otherwise favour fewer words."""


class LanguageSettings(NamedTuple):
    lm: str = ""
    lm_weight: float = 0.0
    dictionary: str = ""
    grammar: str = ""
    search: str = "viterbi"


class Vocabulary(Protocol):
    """`weight` and `word_bonus` suit an n-gram model to the acoustic scores."""

    weight: float
    word_bonus: float

    def oov_reason(self, word: str) -> str:
        """Return why the model cannot hear this word, or nothing."""

    def dictation(self, words: Set[str]) -> Space:
        """Return the space of free speech, in which these `words` too are possible."""

    def only(self, words: Set[str]) -> Space:
        """Return a space with these words in any order, and as few others as may be, for a grammar to restrict."""

    def anything(self) -> Space:
        """Return a cheap space that fits any speech, as the measure of how well a grammar does."""


class Pieces:
    """The Vocabulary of a model that spells: its labels are pieces of words.

    scale: of the n-grams' weight. skips: it would leave out unknown words if they cost anything.
    """

    word_bonus = WORD_BONUS

    def __init__(
        self,
        graph: Graph,
        spellings: Sequence[str],
        settings: LanguageSettings,
        scale: float = 1.0,
        skips: bool = False,
    ) -> None:
        if settings.dictionary:
            raise StreamasrError("this model uses no 'dictionary': list new words as hotwords")
        self._free, self._lm = Space(graph, open_language(spellings), spellings), settings.lm
        self._letters = frozenset("".join(spellings))
        self._refund = ESCAPE_COST * skips
        self.weight = scale * (settings.lm_weight or LM_WEIGHT)

    def oov_reason(self, word: str) -> str:
        return "" if self._letters.issuperset(word) else f"the model cannot write '{min(set(word) - self._letters)}'"

    def dictation(self, words: Set[str]) -> Space:
        if not self._lm:
            return self._free
        lexicon, ngrams = load_ngrams(Path(self._lm))
        # A small model charges little even for its rarest word, and a larger bonus would have words invented.
        bonus = min(self.word_bonus, -float(lexicon.nodes[0]["weight"]) - ESCAPE_COST) + self._refund
        return self._free.speaking(lexicon=lexicon, ngrams=ngrams, weight=self.weight, word_bonus=bonus)

    def only(self, words: Set[str]) -> Space:
        return self._free

    def anything(self) -> Space:
        return self._free
