"""Forced alignment: a search that allows one sentence."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from streamasr.errors import StreamasrError
from streamasr.language.grammar.determinise import determinise
from streamasr.language.grammar.expander import phrase_acceptor
from streamasr.language.lexicon.pronounced import Pronounced
from streamasr.language.lexicon.sentence import sentence_graph
from streamasr.language.phrases import Phrase
from streamasr.protocol import Word
from streamasr.recognition.recognizer import Recognizer
from streamasr.recognition.utterance import Utterance, timed_words
from streamasr.search.graph import NONE
from streamasr.search.language import open_language
from streamasr.search.pruning import Pruning
from streamasr.search.space import Space
from streamasr.search.viterbi import Viterbi
from streamasr.text.spoken import sayable
from streamasr.units import RATE, Floats

PRUNING = Pruning(beam=300.0, max_active=400)
"""Wide enough to carry the path over a few words that the transcript has wrong."""


class Alignment(NamedTuple):
    """Only a model of phones gives `phones`."""

    words: list[Word]
    phones: list[Word]
    seconds: float


def align(recognizer: Recognizer, blocks: Iterable[Floats], transcript: str) -> Alignment:
    """Return the transcript's words, as spoken, with their times."""
    vocabulary = recognizer.model.vocabulary(recognizer.setup.settings)
    words = sayable(transcript, vocabulary.oov_reason, "the transcript").split()
    if not isinstance(vocabulary, Pronounced):
        lexicon = determinise(phrase_acceptor([Phrase(" ".join(words), "")], "the transcript"))
        return follow(recognizer, blocks, vocabulary.only(set(words)).speaking(lexicon=lexicon), abutting=False)
    graph, sounds = sentence_graph(vocabulary.phones, [vocabulary.dictionary[word] for word in words])
    spellings = [f" {label}" for label in range(len(sounds))]
    labels, _, seconds = follow(recognizer, blocks, Space(graph, open_language(spellings), spellings), abutting=True)
    found = Alignment([], [], seconds)
    for index, run in groupby(labels, lambda label: sounds[int(label.word)].word):
        if index != NONE:
            phones = [replace(label, word=vocabulary.phones.names[sounds[int(label.word)].phone]) for label in run]
            found.words.append(Word(words[index], phones[0].start, phones[-1].end, 1.0))
            found.phones.extend(phones)
    return found


def follow(recognizer: Recognizer, blocks: Iterable[Floats], space: Space, abutting: bool) -> Alignment:
    """Search the recording's utterances as one. abutting: each word lasts until the next, or its utterance's end."""
    traits, search = recognizer.model.traits, Viterbi(space, PRUNING)
    positions, ends = list[int](), list[float]()

    def advance(utterance: Utterance) -> None:
        scores = utterance.scores()
        positions.extend(range(utterance.position(0), utterance.position(len(scores)), traits.frame))
        ends.append(utterance.position(len(scores)) / RATE)
        search.advance(scores, len(scores))

    stream = recognizer.stream(live=False)
    stream.setup, stream.on_utterance = stream.setup._replace(spaces={"words": stream.setup.spaces["words"]}), advance
    for block in blocks:
        stream.feed(block)
    stream.flush()
    if not (lattice := search.ended()):
        raise StreamasrError("the transcript does not fit the speech in the recording")
    traits = traits._replace(trail=2**40) if abutting else traits
    words = timed_words(lattice, traits, positions.__getitem__, 0, stream.seconds)
    words = [replace(word, end=min(word.end, next(end for end in ends if end > word.start))) for word in words]
    return Alignment(words, [], stream.seconds)
