"""The states of an HMM that is to be trained, each example's graph over them, and a first alignment."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np

from streamasr.errors import StreamasrError
from streamasr.features.frames import HOP
from streamasr.language.lexicon.dictionary import Dictionary
from streamasr.language.lexicon.phones import Hmm, Phones
from streamasr.language.lexicon.sentence import sentence_graph
from streamasr.models.trained.choquet import Chain
from streamasr.models.trained.file import MAX_NAMES
from streamasr.models.trained.hmm import SILENCE, left_to_right
from streamasr.training.baum_welch import Counts
from streamasr.training.examples import Example
from streamasr.units import RATE

FRAMES_PER_STATE, FEWEST_STATES, MOST_STATES, MOST_PHONES = 4.5, 3, 16, 100
Lexicon = dict[str, list[tuple[str, ...]]]


def word_spans(example: Example, speech: slice) -> list[tuple[float, float]]:
    """Return each word's first and last frame: as given, or else by its share of the letters."""
    if example.times:
        return [(word.start * RATE / HOP, word.end * RATE / HOP) for word in example.times]
    edges = np.cumsum([0, *(len(word) + 2 for word in example.words)])
    edges = speech.start + edges / edges[-1] * (speech.stop - speech.start)
    return list(zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True))


class Topology:
    """With a lexicon, phones have three states, which are told apart by context. Without, each word is a phone,
    with states in proportion to its length. Silence is phone 0, and has one state."""

    def __init__(self, examples: Sequence[Example], speech: Sequence[slice], lexicon: Lexicon) -> None:
        self._examples, self._spans = examples, [*map(word_spans, examples, speech, strict=True)]
        lengths = defaultdict(list)
        for example, spans in zip(examples, self._spans, strict=True):
            for word, (start, end) in zip(example.words, spans, strict=True):
                lengths[word].append(end - start)
        if lexicon and (unknown := sorted(lengths.keys() - lexicon.keys())):
            raise StreamasrError(f"the lexicon lacks {len(unknown)} of the words, such as {', '.join(unknown[:10])}")
        said = {word: lexicon[word] if lexicon else [(word,)] for word in lengths}
        self.names = ["", *sorted({phone for ways in said.values() for way in ways for phone in way})]
        if len(self.names) > (MOST_PHONES if lexicon else MAX_NAMES):
            raise StreamasrError(f"the limits are {MAX_NAMES - 1} words, or {MOST_PHONES - 1} phones with a lexicon")
        numbers = {name: number for number, name in enumerate(self.names)}
        self.dictionary: Dictionary = {
            word: [tuple(map(numbers.__getitem__, way)) for way in said[word]] for word in said
        }
        wanted = [FEWEST_STATES if lexicon else np.median(lengths[name]) / FRAMES_PER_STATE for name in self.names[1:]]
        self.lengths = np.append(1, np.clip(np.round(wanted), FEWEST_STATES, MOST_STATES)).astype(int)
        self._states = {(SILENCE, 0, 0, 0): 0}
        self._in_context, self._hmm = bool(lexicon), cache(self._new_hmm)
        phones = Phones(self.names, SILENCE, [], lambda _, *context: self._hmm(*context))
        chain = cache(lambda words: Chain.of(sentence_graph(phones, [self.dictionary[word] for word in words])[0]))
        self.chains = [chain(example.words) for example in examples]

    def _new_hmm(self, phone: int, left: int, right: int) -> Hmm:
        context = (phone, left, right) if self._in_context and phone != SILENCE else (phone, 0, 0)
        states = [self._states.setdefault((*context, at), len(self._states)) for at in range(self.lengths[phone])]
        return left_to_right(states, [0.5] * len(states), 1.0)

    @property
    def contexts(self) -> np.ndarray:
        """(states, 4): each one's phone, left and right neighbours, and place in its phone."""
        return np.array(list(self._states))

    def untied(self) -> np.ndarray:
        """Return the (phones, 1, 1, states) units of a model that ignores context."""
        exists = np.arange(self.lengths.max()) < self.lengths[:, None]
        return np.where(exists, np.cumsum(exists).reshape(exists.shape) - 1, -1).astype(np.int32)[:, None, None]

    def flat_start(self, bounds: np.ndarray) -> Counts:
        """Share each word's frames evenly among its states, and give the rest to silence."""
        states, anywhere = np.zeros(bounds[-1], int), {(phone, at): n for (phone, _, _, at), n in self._states.items()}
        for first, end, example, spans in zip(bounds, bounds[1:], self._examples, self._spans, strict=False):
            for word, span in zip(example.words, spans, strict=True):
                own = np.array(
                    [anywhere[phone, at] for phone in self.dictionary[word][0] for at in range(self.lengths[phone])]
                )
                frames = states[first:end][round(span[0]) : round(span[1])]
                frames[:] = own[np.arange(frames.size) * own.size // max(1, frames.size)]
        stays = np.bincount(states[1:], states[1:] == states[:-1], len(self._states))
        return Counts(np.arange(states.size), states, np.ones(states.size), stays)
