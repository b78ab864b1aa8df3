"""Forced alignment: a search whose grammar is one sentence."""

from collections.abc import Iterable

from streamasr.errors import StreamasrError
from streamasr.language.determinise import determinise
from streamasr.language.grammar import phrase_network
from streamasr.language.phrases import Phrase
from streamasr.protocol import Word
from streamasr.recognition.recognizer import Recognizer
from streamasr.recognition.setup import alphabet
from streamasr.recognition.utterance import Utterance, timed_words
from streamasr.search.language import open_language
from streamasr.search.pruning import Pruning
from streamasr.search.viterbi import Viterbi
from streamasr.text.spoken import sayable
from streamasr.units import Floats

PRUNING = Pruning(beam=300.0, max_active=200)
"""Wide enough to carry the path over a few words that the transcript has wrong."""


def align(recognizer: Recognizer, blocks: Iterable[Floats], transcript: str) -> list[Word]:
    """Return the transcript's words, as spoken, with their times."""
    model = recognizer.model
    network = phrase_network([Phrase(sayable(transcript, alphabet(model), "the transcript"), "")], "the transcript")
    language = open_language(model.spellings)._replace(lexicon=determinise(network))
    search, positions = Viterbi(model.graph, language, model.spellings, PRUNING), list[int]()

    def advance(utterance: Utterance) -> None:
        scores = utterance.scores()
        positions.extend(range(utterance.position(0), utterance.position(len(scores)), model.frame))
        search.advance(scores, len(scores))

    stream = recognizer.stream(live=False)
    stream.on_utterance = advance
    for block in blocks:
        stream.feed(block)
    stream.flush()
    if not (lattice := search.ended()):
        raise StreamasrError("the transcript does not fit the speech in the recording")
    return timed_words(lattice, positions.__getitem__, 0, stream.seconds)
