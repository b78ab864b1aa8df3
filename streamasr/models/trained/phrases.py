"""What the models with a step of their own share: a closed vocabulary, and the choice among whole phrases."""

from collections.abc import Callable, Sequence, Set
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from streamasr.errors import StreamasrError
from streamasr.language.vocabulary import LanguageSettings
from streamasr.models.framewise import TIMING
from streamasr.models.trained.repeats import remembering
from streamasr.search.graph import ctc_graph
from streamasr.search.language import open_language
from streamasr.search.lattice import Lattice, Span
from streamasr.search.pruning import Pruning
from streamasr.search.space import Decoder, Space
from streamasr.text.spoken import folded
from streamasr.units import Floats, samples

LONGEST_FRAMES = 800
"""Longer speech is no phrase, and is rejected unheard."""


PHRASE_TIMING = TIMING._replace(partial_interval=samples(240))


class Taught:
    """The Vocabulary of a model that can say only what it was taught, and runs no graph."""

    weight, word_bonus = 1.0, 0.0

    def __init__(self, spellings: Sequence[str], settings: LanguageSettings) -> None:
        unused = [name for name in ("grammar", "lm", "dictionary") if getattr(settings, name)]
        if unused or settings.search != "viterbi":
            raise StreamasrError(
                f"this kind of model cannot use '{[*unused, 'search'][0]}': train a gmm, mlp, svm or discrete one"
            )
        self._space = Space(ctc_graph([""], 0), open_language(spellings), spellings)
        self._words = set(folded(" ".join(spellings)).split())

    def oov_reason(self, word: str) -> str:
        return "" if word in self._words else f"the model was not taught '{word}'"

    def dictation(self, words: Set[str]) -> Space:
        return self._space

    def only(self, words: Set[str]) -> Space:
        raise StreamasrError("this kind of model cannot be held to given words")

    def anything(self) -> Space:
        return self._space


class Match(NamedTuple):
    """A log score for each phrase, and the frames in which it was said. `is_certain` takes long to answer."""

    scores: np.ndarray
    extent: slice
    mismatch: float
    is_certain: Callable[[], bool] | None = None


class PhraseDecoder:
    """A Decoder that matches the utterance as a whole. `match` takes its frames."""

    def __init__(self, match: Callable[[Floats], Match], space: Space, pruning: Pruning) -> None:
        self.pruning, self.settled_frames, self.active = pruning, 0, len(space.spellings)
        self._match, self._phrases = remembering(match), space.spellings
        self._frames: Floats = np.zeros((0, 0), np.float32)

    def follow_on(self, earlier: Decoder) -> None:
        """Each utterance stands alone."""

    def advance(self, frames: Floats, settled: int) -> None:
        if self.settled_frames <= LONGEST_FRAMES:
            self._frames = (
                np.concatenate([self._frames[: self.settled_frames], frames]) if self.settled_frames else frames
            )
        self.settled_frames += settled

    def leading(self, rivals: bool = True) -> Lattice | None:
        return self._lattice(ended=False)

    def ended(self) -> Lattice | None:
        return self._lattice(ended=True)

    def _lattice(self, ended: bool) -> Lattice | None:
        if not len(self._frames):
            return None
        match = self._match(self._frames) if len(self._frames) <= LONGEST_FRAMES else None
        if not match or match.scores.max() == -np.inf:
            return replace(Lattice.from_sentences([([], 0.0)]), mismatch=np.inf)
        sentences = []
        for phrase in np.flatnonzero(match.scores > -np.inf).tolist():
            words = self._phrases[phrase].split()
            edges = np.linspace(match.extent.start, match.extent.stop, len(words) + 1).round().astype(int).tolist()
            spans = [Span(0, word, first, end - 1) for word, (first, end) in zip(words, pairwise(edges), strict=True)]
            sentences.append((spans, float(match.scores[phrase])))
        certain = match.is_certain() if ended and match.is_certain else None
        return replace(Lattice.from_sentences(sentences), mismatch=match.mismatch, certain=certain)
