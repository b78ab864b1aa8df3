"""Phrases that the search leans towards, such as spoken commands. Unlike a name, one is well known to the model, and
close to other everyday words, so it needs and gets only a nudge."""

from collections.abc import Sequence

from streamasr.language.hotwords import bonus
from streamasr.language.phrases import Phrase
from streamasr.text.spoken import OovCheck, spoken_words

LETTER_BONUS, MAX_BONUS = 0.6, 5.0
"""In natural log units."""


def with_favoured(hotwords: list[Phrase], favour: Sequence[str], oov_reason: OovCheck) -> list[Phrase]:
    """Return all that the search favours, weighted so that the `hotwords` count as much as they would alone. What
    the model cannot hear is left out."""
    said = (words for words in map(spoken_words, favour) if words and not any(map(oov_reason, words)))
    phrases = [Phrase(" ".join(words), "") for words in said]
    if not phrases:
        return hotwords
    listed = len(hotwords) + len(phrases)
    bonuses = [(phrase, bonus(phrase, len(hotwords))) for phrase in hotwords]
    bonuses += [(phrase, min(MAX_BONUS, LETTER_BONUS * len(phrase.spoken))) for phrase in phrases]
    return [phrase._replace(weight=phrase.weight * wanted / bonus(phrase, listed)) for phrase, wanted in bonuses]
