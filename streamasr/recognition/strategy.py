"""How settings shape the search: its pruning, and the second pass or rescoring that makes a final."""

from collections.abc import Callable, Sequence
from itertools import islice
from math import inf
from pathlib import Path

from streamasr.language.ngram.model import load_ngrams
from streamasr.language.ngram.scorer import NgramScorer
from streamasr.language.vocabulary import Vocabulary
from streamasr.search.automaton import ANYTHING
from streamasr.search.language import open_language
from streamasr.search.lattice import Lattice, Sentence
from streamasr.search.pruning import EVERY_PATH, OTHER_WORDS_AT_BOUNDARIES, Pruning
from streamasr.search.second_pass.backward import backward_nbest
from streamasr.search.second_pass.stack import stack_decode
from streamasr.search.second_pass.trellis import build_trellis
from streamasr.search.space import Space
from streamasr.settings import Settings
from streamasr.units import Floats

GRAMMAR_BEAM = 2.0
"""The beam is this many times wider under a grammar, whose path must outlive sounds that it does not fit."""
RIVALS = {"exact": EVERY_PATH, "word-dependent": OTHER_WORDS_AT_BOUNDARIES, "lattice": OTHER_WORDS_AT_BOUNDARIES}
SECOND_PASSES = "stack", "forward-backward"
LEAST_SENTENCES, RESCORED_SENTENCES = 5, 50

Knowledge = Callable[[Sequence[str]], float]
"""Returns what to add to a sentence's score, in natural log units."""


def choose_pruning(settings: Settings, usual: Pruning) -> Pruning:
    """A setting of zero leaves what is `usual` for the model."""
    widening = GRAMMAR_BEAM if settings.grammar else 1.0
    chosen = 0, settings.word_end_beam, settings.word_start_beam, settings.silence_beam
    inside, boundary, start, silence = (widening * (a or b) for a, b in zip(chosen, usual.group_beams, strict=True))
    return usual._replace(
        beam=widening * (settings.beam or usual.beam),
        max_active=settings.max_active or usual.max_active,
        min_active=settings.min_active or usual.min_active,
        exact=settings.histogram == "exact",
        adaptive=settings.adaptive_beam,
        group_beams=(inside, boundary, start, silence),
        opening_beam=float(settings.opening_beam or inf),
        opening_frames=settings.opening_frames if settings.opening_beam else 0,
        rivals=RIVALS.get(settings.search, usual.rivals),
    )


class Strategy:
    """Turns the Viterbi pass's lattice into the final one. A richer n-gram model stands in for the space's own."""

    def __init__(self, settings: Settings, space: Space, vocabulary: Vocabulary, sources: Sequence[Knowledge]) -> None:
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
        self.needs_scores = settings.search in SECOND_PASSES

    def __call__(self, lattice: Lattice, scores: Callable[[], Floats], pruning: Pruning) -> Lattice:
        if not (self.needs_scores or self._sources):
            return lattice
        found = self._second_pass(scores(), pruning) if self.needs_scores else []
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
