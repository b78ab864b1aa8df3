"""Finds keywords in an utterance, once each."""

from collections import Counter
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
    # Labels drift between passes, so occurrences are told apart by their order and not by their times.
    unmatched = Counter(keyword.phrase for keyword in known)
    for token in (token for token in phrases.tokens([word.word for word in words]) if token.fixed):
        said = words[token.first : token.end]
        found = Keyword(token.text, min(word.confidence for word in said), said[0].start, said[-1].end)
        whole = ended or found.end < utterance.scored / RATE
        if unmatched[found.phrase]:
            unmatched[found.phrase] -= 1
        elif whole and found.confidence >= LEAST_CONFIDENCE:
            yield found
