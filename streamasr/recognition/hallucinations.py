"""Tells the words that the model hallucinates from those that were said."""

import re

from streamasr.audio.segmenter import Voicing
from streamasr.protocol import Word
from streamasr.search.lattice import Lattice
from streamasr.units import samples

HUM = re.compile("u?[hm]+")
SURE_HUM, GUESS = 0.5, 0.25
LONGEST_WORD = samples(1500)
LAST_WORD, RUN_ON_COST = samples(300), 1.5


def without_run_on(lattice: Lattice, late_frame: int) -> Lattice:
    """A transducer may guess at the word that would come next, and put it into the end of the last. So a word that
    begins after `late_frame`, too late to have been said before the pause, must earn its place."""
    if len(lattice.best) < 2 or lattice.best[-1].first_frame < late_frame:
        return lattice
    return lattice.rescored(lambda span: -RUN_ON_COST * bool(span.word and span.first_frame >= late_frame))


def is_hallucination(words: list[Word], voicing: Voicing, least_certainty: float) -> bool:
    """Music is heard as hums, or one short word that is a mere guess. Other noise gives a word or two where the
    detector hardly heard speech, or for far more sound than they would take."""
    hums = all(HUM.fullmatch(word.word) and (word.confidence < SURE_HUM or not voicing.is_clear) for word in words)
    guess = len(words) == 1 and len(words[0].word) <= 3 and words[0].confidence < GUESS
    sparse = not voicing.is_clear and voicing.length > len(words) * LONGEST_WORD
    return bool(words) and (hums or guess or (len(words) <= 2 and (sparse or voicing.certainty < least_certainty)))
