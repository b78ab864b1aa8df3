"""Forced alignment: a search that allows one sentence."""

from collections import deque
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from streamasr.audio.ring import Lost
from streamasr.audio.segmenter import MAX_LENGTH
from streamasr.errors import StreamasrError
from streamasr.language.grammar.determinise import determinise
from streamasr.language.grammar.expander import phrase_acceptor
from streamasr.language.lexicon.pronounced import Pronounced
from streamasr.language.lexicon.sentence import sentence_graph
from streamasr.language.phrases import Phrase
from streamasr.language.spaces import Spaces
from streamasr.language.vocabulary import LanguageSettings
from streamasr.protocol import Word
from streamasr.recognition.hypothesis import timed_words
from streamasr.recognition.recognizer import Recognizer, heard
from streamasr.recognition.recording import Unlabelled
from streamasr.recognition.stream import Options
from streamasr.search.graph import NONE
from streamasr.search.language import open_language
from streamasr.search.pruning import Pruning
from streamasr.search.space import Space
from streamasr.text.spoken import sayable
from streamasr.units import RATE, Floats

PRUNING = Pruning(beam=300.0, max_active=400)
"""Wide enough to carry the path over a few words that the transcript has wrong."""
TRANSDUCER_PRUNING = PRUNING._replace(max_active=32)
"""Each of its tokens costs a pass of the joint."""


class Alignment(NamedTuple):
    """Only a model of phones gives `phones`."""

    words: list[Word]
    phones: list[Word]
    seconds: float


def align(recognizer: Recognizer, blocks: Iterable[Floats | Lost], transcript: str) -> Alignment:
    """Return the transcript's words, as spoken, with their times."""
    vocabulary = recognizer.model.head.vocabulary(recognizer.settings.part(LanguageSettings))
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


def follow(recognizer: Recognizer, blocks: Iterable[Floats | Lost], space: Space, abutting: bool) -> Alignment:
    """Search the recording's utterances as one. abutting: each word lasts until the next, or its utterance's end."""
    timing, head = recognizer.model.timing, recognizer.model.head
    search = head.decoder(space, PRUNING if space.graph.arcs.size else TRANSDUCER_PRUNING)
    positions, ends = list[int](), list[float]()

    def advance(new: list[int], frames: Floats) -> None:
        positions.extend(new)
        ends.append((new[-1] + timing.frame) / RATE)
        search.advance(frames, len(frames))

    setup = recognizer.setup._replace(spaces=Spaces(recognizer.setup.spaces.words), on_frames=advance)
    deque(heard(stream := Unlabelled(setup, Options("", live=False)), blocks), maxlen=0)
    if not (positions and (lattice := search.ended())):
        raise StreamasrError("the transcript does not fit the speech in the recording")
    timing = timing._replace(word_tail=MAX_LENGTH) if abutting else timing
    words = timed_words(lattice, timing, positions, 0, round(stream.seconds * RATE))
    words = [replace(word, end=min(word.end, next(end for end in ends if end > word.start))) for word in words]
    return Alignment(words, [], stream.seconds)
