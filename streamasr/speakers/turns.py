"""Finds where the speaker changes, from the words' voices and from how they are phrased."""

from itertools import pairwise

import numpy as np

from streamasr.features.frames import product
from streamasr.protocol import Final, Seconds, Word
from streamasr.speakers.voices import Voices, unit
from streamasr.text.english.fillers import FILLERS
from streamasr.text.tokens import STOP

PAUSE = 0.3
AT_STOP, AT_BREAK, IN_CLAUSE = 1.0, 4.0, 10.0
"""What a change of speaker costs after a sentence, at a comma or a pause, and elsewhere. A frame of a speaker's
own speech typically fits them better than another by 3."""
PHRASE_FRAMES = 25


def change_cost(written: str, pause: Seconds, word: Word) -> float:
    """written: the last text before the word. One that is written as part of that, as in $25, stays with it."""
    if not word.written and word.word not in FILLERS:
        return np.inf
    if STOP.search(written):
        return AT_STOP
    return AT_BREAK if written.endswith(",") or pause >= PAUSE else IN_CLAUSE


def change_costs(final: Final) -> np.ndarray:
    """Return the cost of a change of speaker before each word. A grammar's command is never split."""
    costs, written = [AT_STOP], ""
    for before, word in pairwise(final.words):
        written = before.written or written
        costs.append(np.inf if final.rule else change_cost(written, word.start - before.end, word))
    return np.array(costs)


def clauses(costs: np.ndarray) -> np.ndarray:
    """Return the number of each word's clause, from 0. A mark or a pause ends one."""
    return np.cumsum(costs <= AT_BREAK) - 1


def phrases(words: Voices, costs: np.ndarray) -> np.ndarray:
    """Return the number of each word's phrase: a clause, or an even share of a long one. Few hold two speakers."""
    clause = clauses(costs)
    lengths = np.bincount(clause, words.frames)
    shares = np.maximum(1, np.ceil(lengths / PHRASE_FRAMES))
    into_clause = sums_before(words.frames) - sums_before(lengths)[clause]
    share = into_clause * shares[clause] // (lengths[clause] + 1)
    return np.unique(sums_before(shares)[clause] + share, return_inverse=True)[1]


def sums_before(values: np.ndarray) -> np.ndarray:
    return np.cumsum(values) - values


def best_speakers(words: Voices, costs: np.ndarray, speakers: np.ndarray, last: int | None = None) -> np.ndarray:
    """Return each word's speaker on the Viterbi path. speakers: (speakers, dimensions). last: who spoke before."""
    fits, everyone = product(words.sums, unit(speakers).T), np.arange(len(speakers))
    scores = np.zeros(len(speakers)) if last is None else np.where(everyone == last, 0, -np.inf)
    backpointers = np.empty(fits.shape, np.intp)
    for at, (fit, cost) in enumerate(zip(fits, costs, strict=True)):
        changed = scores.max() - cost
        backpointers[at] = np.where(scores >= changed, everyone, scores.argmax())
        scores = np.maximum(scores, changed) + fit
    path = np.full(len(fits), scores.argmax())
    for at in range(len(fits) - 1, 0, -1):
        path[at - 1] = backpointers[at, path[at]]
    return path
