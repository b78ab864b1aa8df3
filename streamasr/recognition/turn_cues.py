"""What the words say of a turn: that someone is speaking, and how long to wait for more."""

from collections.abc import Callable

from streamasr.models.model import Head
from streamasr.protocol import Seconds, Word
from streamasr.recognition.hallucinations import BACKCHANNELS
from streamasr.recognition.setup import Setup
from streamasr.recognition.utterance import Utterance
from streamasr.text.english.endings import dangles
from streamasr.text.tokens import STOP
from streamasr.units import RATE, Floats

SURE_WORD, ENOUGH_WORDS, FIRST_WORD = 0.6, 3, 0.6
FINISHED, DOUBTFUL_WAIT, LONGEST_WAIT = 0.5, 1.4, 2.0
"""A turn ends at once on a sentence this likely to be finished, and otherwise so long after its last word."""


def confirms_speech(partial: list[Word], clear: bool) -> bool:
    """clear: the detector is so sure of speech that one word will do."""
    sure = sum(word.confidence >= SURE_WORD for word in partial if word.word not in BACKCHANNELS)
    return sure >= (1 if clear else ENOUGH_WORDS)


def is_finished(head: Head, words: list[Word], frames: Callable[[], Floats]) -> bool:
    """Whether both the closing mark and the sound say that the sentence is over."""
    return bool(head.finished and STOP.search(words[-1].written) and head.finished(frames()) >= FINISHED)


def may_be_babble(utterance: Utterance, onset: Seconds) -> bool:
    """For speech that no word has confirmed. A transducer writes a voice at once, and makes words up for a crowd."""
    is_late = utterance.end / RATE - onset > FIRST_WORD
    return is_late and bool(utterance.setup.model.head.multilingual) and utterance.score < 0


def wait_after(setup: Setup, words: list[Word], frames: Floats, language: str) -> Seconds:
    """With nothing to go by, a turn ends at the endpoint. frames: those of the words, and of the pause so far."""
    spoken, last, head = [word.word for word in words], words[-1].written, setup.model.head
    endpoint = setup.segmenter.endpoint / RATE
    if setup.grammar:
        return 0.0 if setup.grammar.is_complete(spoken) else endpoint
    if language == "en" and dangles(spoken, asks=last.endswith("?")):
        return LONGEST_WAIT
    if not head.finished:
        return LONGEST_WAIT if head.multilingual and not STOP.search(last) else endpoint
    if head.finished(frames) >= FINISHED:
        return 0.0
    return DOUBTFUL_WAIT if STOP.search(last) else LONGEST_WAIT
