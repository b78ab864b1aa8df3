"""Tells the words that the model hallucinates in noise from those that were said."""

import re

from streamasr.protocol import Word

HUM = re.compile("u?[hm]+")
SURE_SPEECH, SURE_HUM, GUESS = 0.7, 0.5, 0.25


def is_hallucination(words: list[Word], peak: float) -> bool:
    """Music is heard as doubtful hums, or one short word that is a mere guess. Other noise gives a word or two where
    the detector, at its `peak` probability, was never sure of speech."""
    hums = all(HUM.fullmatch(word.word) and word.confidence < SURE_HUM for word in words)
    guess = len(words) == 1 and len(words[0].word) <= 3 and words[0].confidence < GUESS
    return bool(words) and (hums or guess or (len(words) <= 2 and peak < SURE_SPEECH))
