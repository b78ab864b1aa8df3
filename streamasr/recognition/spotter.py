"""Finds keywords in an utterance, once each."""

from collections.abc import Iterator

from streamasr.protocol import Keyword
from streamasr.recognition.utterance import Utterance
from streamasr.text.tokens import Replacements
from streamasr.units import RATE

LEAST_CONFIDENCE = 0.5


def new_keywords(utterance: Utterance, phrases: Replacements, known: list[Keyword], ended: bool) -> Iterator[Keyword]:
    """Yield the keywords on the best path that are not `known`. Until the utterance has `ended`, one must be
    followed by some audio, or it might be the start of another word."""
    words = utterance.read("keywords", ended=True).words
    for token in phrases.tokens([word.word for word in words]):
        said = words[token.first : token.end]
        found = Keyword(token.text, min(word.confidence for word in said), said[0].start, said[-1].end)
        whole = ended or found.end < utterance.scored / RATE
        repeated = any(old.phrase == found.phrase and (found.start + found.end) / 2 < old.end for old in known)
        if token.fixed and whole and found.confidence >= LEAST_CONFIDENCE and not repeated:
            yield found
