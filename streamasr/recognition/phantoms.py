"""Tells the words that the model imagines in noise from those that were said."""

import re

from streamasr.protocol import Word

HUM = re.compile("u?[hm]+")
SURE_SPEECH, SURE_HUM = 0.7, 0.5


def imagined(words: list[Word], peak: float) -> bool:
    """Music is heard as doubtful hums. Other noise gives a word or two where the detector, at its `peak`
    probability, was never sure of speech."""
    hums = all(HUM.fullmatch(word.word) and word.confidence < SURE_HUM for word in words)
    return bool(words) and (hums or (len(words) <= 2 and peak < SURE_SPEECH))
