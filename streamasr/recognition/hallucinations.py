"""Tells the words that the model hallucinates from those that were said."""

import re

from streamasr.audio.segmenter import Voicing
from streamasr.protocol import Word
from streamasr.search.lattice import Lattice, Span
from streamasr.units import samples

HUM = re.compile("u?[hm]+")
SURE_HUM, GUESS = 0.5, 0.25
LONGEST_WORD = samples(1500)
EARLIEST, LAST_WORD, EARLY_COST, LATE_COST = samples(200), samples(300), 3.0, 1.5


def within_speech(lattice: Lattice, frames: range) -> Lattice:
    """A transducer may guess at the word that came before, or would come next. So a word that begins outside these
    `frames`, before any sound or too late to have been said before the pause, must earn its place."""

    def cost(span: Span) -> float:
        outside = span.word and span.first_frame not in frames
        return 0.0 if not outside else -EARLY_COST if span.first_frame < frames.start else -LATE_COST

    return lattice.rescored(cost) if lattice.best[1:] and any(map(cost, lattice.best)) else lattice


def is_hallucination(words: list[Word], voicing: Voicing, least_certainty: float) -> bool:
    """Music is heard as hums, or one short word that is a mere guess. Other noise gives a word or two where the
    detector hardly heard speech, or for far more sound than they would take."""
    hums = all(HUM.fullmatch(word.word) and (word.confidence < SURE_HUM or not voicing.is_clear) for word in words)
    guess = len(words) == 1 and len(words[0].word) <= 3 and words[0].confidence < GUESS and not voicing.is_clear
    sparse = not voicing.is_clear and voicing.length > len(words) * LONGEST_WORD
    return bool(words) and (hums or guess or (len(words) <= 2 and (sparse or voicing.certainty < least_certainty)))
