"""Tells the words that the model imagines in noise from those that were said."""

from streamasr.protocol import Word
from streamasr.text.rules import FILLERS

HUMS = {*FILLERS, "m", "mhm", "mhmm"}
SURE_SPEECH, SURE_HUM = 0.7, 0.5


def imagined(words: list[Word], peak: float) -> bool:
    """Music is heard as doubtful hums. Other noise gives a word or two where the detector, at its `peak`
    probability, was never sure of speech."""
    hums = all(word.word in HUMS and word.confidence < SURE_HUM for word in words)
    return bool(words) and (hums or (len(words) <= 2 and peak < SURE_SPEECH))
