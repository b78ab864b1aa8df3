"""The second pass, or the rescoring with other knowledge, that makes a final."""

from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

from streamasr.language.ngram.model import load_ngrams
from streamasr.language.ngram.scorer import NgramScorer
from streamasr.language.vocabulary import Vocabulary
from streamasr.search.automaton import ANYTHING
from streamasr.search.language import open_language
from streamasr.search.lattice import Lattice, Sentence
from streamasr.search.pruning import Pruning
from streamasr.search.second_pass.backward import backward_nbest
from streamasr.search.second_pass.stack import stack_decode
from streamasr.search.second_pass.trellis import build_trellis
from streamasr.search.settings import SearchSettings
from streamasr.search.space import Space
from streamasr.units import Floats

SECOND_PASSES = "stack", "forward-backward"
LEAST_SENTENCES, RESCORED_SENTENCES = 5, 50

Knowledge = Callable[[Sequence[str]], float]
"""Returns what to add to a sentence's score, in natural log units."""


class Strategy:
    """Turns the Viterbi pass's lattice into the final one. A richer n-gram model stands in for the space's own.
    A second pass needs a graph with scores for each frame. With a transducer, the lattice gives the best sentences."""

    def __init__(
        self, settings: SearchSettings, space: Space, vocabulary: Vocabulary, sources: Sequence[Knowledge]
    ) -> None:
        self._space, self._search, self._sources = space, settings.search, list(sources)
        self._guide = own = (
            NgramScorer(space.language, space.spellings) if space.language.ngrams is not ANYTHING else None
        )
        if settings.rescore_lm:
            lexicon, ngrams = load_ngrams(Path(settings.rescore_lm))
            self._guide = richer = NgramScorer(
                open_language([])._replace(
                    lexicon=lexicon, ngrams=ngrams, weight=vocabulary.weight, word_bonus=vocabulary.word_bonus
                )
            )
            self._sources.append(lambda words: richer.sentence(words) - (own.sentence(words) if own else 0))
        self._most = max(settings.nbest, RESCORED_SENTENCES if self._sources else LEAST_SENTENCES)
        self.needs_frames = settings.search in SECOND_PASSES and bool(space.graph.arcs.size)

    def __call__(self, lattice: Lattice, scores: Callable[[], Floats], pruning: Pruning) -> Lattice:
        if not (self.needs_frames or self._sources):
            return lattice
        found = self._second_pass(scores(), pruning) if self.needs_frames else []
        different: dict[tuple[str, ...], Sentence] = {}
        for spans, score in sorted(found + lattice.sentences(1 if found else self._most), key=lambda one: -one[1]):
            if (words := tuple(span.word for span in spans)) not in different:
                different[words] = spans, score + sum(source(words) for source in self._sources)
        return Lattice.from_sentences(list(different.values()))

    def _second_pass(self, scores: Floats, pruning: Pruning) -> list[Sentence]:
        trellis = build_trellis(self._space, scores, pruning)
        if self._search == "stack":
            return list(islice(stack_decode(self._space, trellis), self._most))
        return backward_nbest(self._space, trellis, self._most, self._guide.ending if self._guide else None)
