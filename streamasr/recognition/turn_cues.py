"""What the words say of a turn: that someone is speaking, and how long to wait for more."""

from streamasr.protocol import Seconds, Word
from streamasr.recognition.hypothesis import Hypothesis
from streamasr.recognition.setup import Setup
from streamasr.search.lattice import POSTERIOR_SCALE
from streamasr.text.english.endings import dangles
from streamasr.text.english.fillers import FILLERS
from streamasr.text.tokens import STOP
from streamasr.units import RATE

SURE_WORD, ENOUGH_WORDS = 0.6, 3
BACKCHANNELS = FILLERS | {"yeah", "okay", "ok", "oh", "ah", "thank", "you"}
"""The model guesses at these in any murmur, so only a final pass can begin a turn on them."""
SURE_MARK, DOUBTFUL_WAIT, LONGEST_WAIT = 0.9, 1.4, 2.0
"""A turn ends at once on a closing mark that is this sure, and otherwise so many seconds after its last word."""


def confirms_speech(partial: list[Word], clear: bool) -> bool:
    """clear: the detector is so sure of speech that one word will do."""
    confidences = [word.confidence for word in partial if word.word not in BACKCHANNELS]
    return len(confidences) >= (1 if clear else ENOUGH_WORDS) and min(confidences) >= SURE_WORD


def wait_after(setup: Setup, hypothesis: Hypothesis, language: str) -> Seconds:
    """With nothing to go by, a turn ends at the endpoint."""
    spoken, last = [word.word for word in hypothesis.words], hypothesis.words[-1].written
    endpoint = setup.segmenter.endpoint / RATE
    if setup.grammar:
        return 0.0 if setup.grammar.is_complete(spoken) else endpoint
    if language == "en" and dangles(spoken, asks=last.endswith("?")):
        return LONGEST_WAIT
    if not (setup.model.head.multilingual and hypothesis.lattice):
        return endpoint
    if hypothesis.lattice.closure(POSTERIOR_SCALE) >= SURE_MARK:
        return 0.0
    return DOUBTFUL_WAIT if STOP.search(last) else LONGEST_WAIT
