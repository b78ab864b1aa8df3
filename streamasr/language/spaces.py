"""Puts a vocabulary, a grammar, hotwords and keywords together into the spaces that are searched."""

from functools import cache
from typing import NamedTuple

from streamasr.errors import StreamasrError
from streamasr.language.grammar.acceptor import ANY, Acceptor
from streamasr.language.grammar.determinise import determinise
from streamasr.language.hotwords import compile_hotwords
from streamasr.language.phrases import Phrase
from streamasr.language.vocabulary import Pieces, Vocabulary
from streamasr.search.space import Space


class Spaces(NamedTuple):
    """They are searched side by side. `free` is the measure of how well a grammar fits."""

    words: Space
    free: Space | None = None
    keywords: Space | None = None


def favouring(phrases: list[Phrase], space: Space) -> Space:
    return space.speaking(hotwords=compile_hotwords(phrases)) if phrases else space


def build_spaces(vocabulary: Vocabulary, grammar: Acceptor | None, hot: list[Phrase], keys: list[Phrase]) -> Spaces:
    dictation = cache(lambda: vocabulary.dictation({word for phrase in hot + keys for word in phrase.spoken.split()}))
    keywords = favouring(keys, dictation()) if keys else None
    if not grammar:
        return Spaces(favouring(hot, dictation()), None, keywords)
    spells = isinstance(vocabulary, Pieces)
    if ANY in grammar.words and not spells:
        raise StreamasrError(f"{grammar.name}: <TEXT> needs a model that spells, such as the default one")
    lexicon = determinise(grammar, grammar.fillers if spells else set())
    return Spaces(
        favouring(hot, vocabulary.only(grammar.words)).speaking(lexicon=lexicon), vocabulary.anything(), keywords
    )
