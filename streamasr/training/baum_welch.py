"""The one trainer of every kind of HMM: expectation over each example's own graph, and the kind's own update."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from streamasr.models.trained.choquet import Chain, occupancy
from streamasr.models.trained.emissions import Emissions
from streamasr.models.trained.file import Arrays
from streamasr.units import Floats

LEAST_SHARE = 0.01
STAY_LIMITS = 0.05, 0.97
TRESPASS = 50.0
"""What it costs a word to take a frame of a known pause. It is finite, for a word may have more states than frames."""


class Corpus(NamedTuple):
    """Example n has features[bounds[n]:bounds[n + 1]]. Its chain scores states, which a tying maps to units.
    pauses: the frames that are known to be silence, which is unit 0."""

    features: Floats
    bounds: np.ndarray
    chains: Sequence[Chain]
    pauses: np.ndarray | None = None

    def each(self) -> list[Floats]:
        return np.split(self.features, self.bounds[1:-1])


class Counts(NamedTuple):
    """Frame frames[n] was in states[n] with weight shares[n]. stays: how often each state followed itself."""

    frames: np.ndarray
    states: np.ndarray
    shares: np.ndarray
    stays: np.ndarray
    score: float = -np.inf

    def likeliest(self, frames: int) -> np.ndarray:
        """Return each frame's likeliest state, or -1 where its example could not be aligned."""
        order, states = np.argsort(self.shares), np.full(frames, -1)
        states[self.frames[order]] = self.states[order]
        return states


Update = Callable[[Corpus, Counts, np.ndarray, Arrays], Arrays]
"""Takes the tying and the arrays so far too, and returns new ones."""


def expect(corpus: Corpus, tying: np.ndarray, emissions: Emissions, stays: np.ndarray, possibility: bool) -> Counts:
    parts, stayed, score, prepared = [], np.zeros(tying.size), 0.0, dict[int, tuple[Chain, np.ndarray]]()
    for start, features, chain in zip(corpus.bounds, corpus.each(), corpus.chains, strict=False):
        if id(chain) not in prepared:
            units, columns = np.unique(tying[chain.units], return_inverse=True)
            stay = stays[tying[chain.units[chain.edges["source"]]]]
            weights = np.log(np.where(chain.edges["source"] == chain.edges["target"], stay, 1 - stay))
            prepared[id(chain)] = chain.weighted(weights)._replace(units=columns.astype(np.int32)), units
        weighted, units = prepared[id(chain)]
        scores = emissions(features, units)
        if corpus.pauses is not None:
            scores[corpus.pauses[start : start + len(features)], 1:] -= TRESPASS
        total, shares, loops = occupancy(weighted, scores, possibility)
        frames, states = np.nonzero(shares > LEAST_SHARE)
        parts.append((frames + start, chain.units[states], shares[frames, states]))
        np.add.at(stayed, chain.units, loops)
        score += total if frames.size else 0
    frames, states, shares = (np.concatenate(column) for column in zip(*parts, strict=True))
    return Counts(frames, states, shares, stayed, score / max(1, shares.sum()))


def transitions(counts: Counts, tying: np.ndarray) -> np.ndarray:
    visits = np.bincount(tying[counts.states], counts.shares, tying.max() + 1)
    return ((np.bincount(tying, counts.stays) + 0.7) / (visits + 1)).clip(*STAY_LIMITS).astype(np.float32)


def baum_welch(
    corpus: Corpus,
    counts: Counts,
    tying: np.ndarray,
    updates: Iterable[Update],
    emissions: Callable[[Arrays], Emissions],
    possibility: bool = False,
) -> tuple[Arrays, Counts]:
    """Run a round for each update, and return the best round's arrays and counts. A fuzzy model's score can fall."""
    arrays: Arrays = {}
    best = None
    for update in updates:
        arrays = update(corpus, counts, tying, arrays) | {"stays": transitions(counts, tying)}
        counts = expect(corpus, tying, emissions(arrays), arrays["stays"], possibility)
        if not best or not possibility or counts.score > best[1].score:
            best = arrays, counts
    assert best
    return best
