"""Trained HMMs, of whole words or tied triphones: those that run in the Viterbi kernel, and the fuzzy one."""

from dataclasses import replace
from functools import cache, partial
from math import inf, log

import numpy as np

from streamasr.features.cepstra import Energies
from streamasr.features.dynamics import with_deltas
from streamasr.features.levels import Leveller
from streamasr.language.lexicon.phones import Hmm, Phones
from streamasr.language.lexicon.pronounced import Lexicon, Pronounced
from streamasr.language.lexicon.sentence import sentence_graph
from streamasr.language.ngram.arpa import as_arrays
from streamasr.language.ngram.model import Ngrams, complete_ngrams
from streamasr.language.vocabulary import LanguageSettings, Vocabulary
from streamasr.models.framewise import PRUNING, REJECTION, FramewiseModel, Stages
from streamasr.models.model import Head
from streamasr.models.trained.choquet import Chain, best_path_score
from streamasr.models.trained.emissions import CONTEXT, EMISSIONS
from streamasr.models.trained.file import Header, Trained
from streamasr.models.trained.phrases import PHRASE_TIMING, Match, PhraseDecoder, Taught
from streamasr.models.trained.repeats import resuming
from streamasr.search.lattice import Lattice
from streamasr.search.pruning import OTHER_WORDS_AT_BOUNDARIES, Pruning
from streamasr.search.space import Space
from streamasr.search.viterbi import Viterbi
from streamasr.units import Floats

SCALES = {"gmm": 1 / 14, "fuzzy": 1 / 14, "discrete": 1 / 6, "mlp": 1 / 5, "svm": 1 / 4}
"""How much a frame's score counts against the bigram."""
WORD_COST, SILENCE, MAX_STATES = 1.5, 0, 32
SHORT_STATES, SHORT_GAIN = 4, 2.0
"""Words of so few states are phones. Their frames count this much more, and they cost nothing extra."""
BACKGROUND_COSTS = {"gmm": 0.45, "fuzzy": 0.45, "discrete": 0.9, "mlp": 0.9, "svm": 0.9}
"""Around commands, a pause may hold any noise: it scores at most this far below a frame's best unit."""
SLOWEST_STATE = 6
"""Frames for each state, beyond which longer speech no longer dilutes a phrase's mismatch."""
DELTA_REACH = 4
COMMAND_PRUNING = PRUNING._replace(rivals=OTHER_WORDS_AT_BOUNDARIES, min_active=100)
"""Inside a command, rivals differ only by words that a pause was taken for, and those would swell every lattice.
Few tokens are within the beam, so the usual minimum would be most of the work."""


def left_to_right(units: list[int], stays: list[float], scale: float) -> Hmm:
    rows = [[-inf] * (len(units) + 1) for _ in units]
    for state, stay in enumerate(stays):
        rows[state][state : state + 2] = scale * log(stay), scale * log(1 - stay)
    return Hmm(tuple(units), tuple(map(tuple, rows)))


def tied_phones(names: list[str], tying: np.ndarray, stays: np.ndarray, scale: float) -> Phones:
    """tying: (phones, left, right, states) units, then -1. A context that does not matter has one entry."""
    table = np.broadcast_to(tying, (len(names),) * 3 + tying.shape[3:])
    if tying.ndim != 4 or tying.shape[3] > MAX_STATES or tying[..., 0].min() < 0 or tying.max() >= stays.size:
        raise ValueError("its states are not among its units")

    @cache
    def of_units(*units: int) -> Hmm:
        return left_to_right(list(units), stays[list(units)].tolist(), scale)

    return Phones(names, SILENCE, [], lambda _, *context: of_units(*(u for u in table[context].tolist() if u >= 0)))


def bigram(header: Header) -> Ngrams:
    return complete_ngrams(*as_arrays([dict(order) for order in header.ngrams]))


class MismatchViterbi(Viterbi):
    """Its mismatch is how far the best path scores below every frame's best unit, for each frame of its words."""

    def __init__(self, space: Space, pruning: Pruning) -> None:
        super().__init__(space, pruning)
        self._best_settled = self._best = 0.0

    def advance(self, frames: Floats, settled: int) -> None:
        super().advance(frames, settled)
        best = frames.max(axis=1)
        self._best = self._best_settled + float(best.sum())
        self._best_settled += float(best[:settled].sum())

    def ended(self) -> Lattice | None:
        if not (lattice := super().ended()):
            return None
        frames = sum(span.last_frame + 1 - span.first_frame for span in lattice.best)
        return replace(lattice, mismatch=float(self._best - lattice.score) / max(1, frames))


class TrainedHmm(FramewiseModel):
    def __init__(self, model: Trained) -> None:
        header, arrays = model
        self._header = header
        said = [phones for ways in header.dictionary.values() for phones in ways]
        if not all(0 < min(phones) <= max(phones) < len(header.names) for phones in said):
            raise ValueError("its dictionary has phones that it lacks")
        states = np.median((arrays["tying"] >= 0).sum(axis=-1))
        short = header.centred and states < SHORT_STATES and all(len(phones) == 1 for phones in said)
        self._scale = np.float32(SCALES[header.kind] * (SHORT_GAIN if short else 1))
        self._emissions, self._word_cost = EMISSIONS[header.kind](arrays), 0.0 if short else WORD_COST
        if self.score(np.zeros((1, header.recipe.count), np.float32)).shape != (1, *arrays["stays"].shape):
            raise ValueError("its scores do not match its units")
        self._phones = tied_phones(header.names, arrays["tying"], arrays["stays"], float(self._scale))
        pruning = PRUNING if header.centred else COMMAND_PRUNING
        rejection = REJECTION._replace(max_mismatch=header.tolerance or inf)
        self.head = Head(self.vocabulary, pruning, rejection, MismatchViterbi)

    def score(self, cepstra: Floats) -> Floats:
        scores = self._emissions(with_deltas(cepstra)) * self._scale
        scores[:, SILENCE] += self._scale * self._header.silence_boost
        if not self._header.centred:
            scores[:, SILENCE] = np.maximum(
                scores[:, SILENCE], scores.max(axis=1) - BACKGROUND_COSTS[self._header.kind]
            )
        return scores

    def stages(self) -> Stages:
        recipe, reach = self._header.recipe, DELTA_REACH + CONTEXT * (self._header.kind in ("mlp", "svm"))
        return Stages(Energies(recipe), Leveller(recipe, self._header.centred), resuming(self.score, reach), reach)

    def vocabulary(self, settings: LanguageSettings) -> Vocabulary:
        header = self._header
        return Pronounced(
            Lexicon(self._phones, lambda: header.dictionary, lambda: bigram(header), self._word_cost), settings
        )


class FuzzyHmm(TrainedHmm):
    """Its transitions depend on the forward scores of one whole sentence, so it chooses among whole phrases."""

    timing = PHRASE_TIMING

    def __init__(self, model: Trained) -> None:
        super().__init__(model)
        header, arrays = model
        phones = tied_phones(header.names, arrays["tying"], arrays["stays"], 1.0)
        sentences = ([header.dictionary[word] for word in phrase.split()] for phrase in header.phrases)
        self._chains = [Chain.of(sentence_graph(phones, words)[0]) for words in sentences]
        self.head = self.head._replace(decoder=partial(PhraseDecoder, self._match))

    def _match(self, scores: Floats) -> Match:
        possibility, plain = self._header.variant == "possibility", scores / self._scale
        found = self._scale * np.array([best_path_score(chain, plain, possibility) for chain in self._chains])
        speech = np.flatnonzero(scores.argmax(axis=1) != SILENCE)
        extent = slice(speech[0], speech[-1] + 1) if speech.size else slice(0, len(scores))
        frames = min(extent.stop - extent.start, SLOWEST_STATE * self._chains[found.argmax()].units.size)
        return Match(found, extent, float(scores.max(axis=1).sum() - found.max()) / frames)

    def vocabulary(self, settings: LanguageSettings) -> Vocabulary:
        return Taught(self._header.phrases, settings)
