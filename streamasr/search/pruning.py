"""Decides which tokens survive a frame."""

from typing import NamedTuple

import numpy as np

from streamasr.search.compiled import compiled

BINS = 64


class Pruning(NamedTuple):
    """Beams are in natural log units. Paths within `lattice_beam` of a winner are kept as its rivals."""

    beam: float = np.inf
    max_active: int = 2**30
    lattice_beam: float = 0.0


@compiled
def histogram_cutoff(tokens: np.ndarray, best: float, floor: float, max_active: int) -> float:
    """Return the lowest bin edge between `floor` and `best` with at most `max_active` tokens above it."""
    counts = np.zeros(BINS + 1, np.int64)
    width = (best - floor) / BINS + 1e-12
    for token in tokens:
        counts[min(int((best - token.score) / width), BINS)] += 1
    return best - width * np.searchsorted(np.cumsum(counts), max_active, side="right")


@compiled
def pruning_cutoff(tokens: np.ndarray, pruning: Pruning) -> float:
    """Return the lowest score that survives. The best token always does.

    The beam keeps the search accurate. The cap bounds a frame's cost when many paths score alike.
    """
    best, worst = -np.inf, np.inf
    for token in tokens:
        best, worst = max(best, token.score), min(worst, token.score)
    cutoff = best - pruning.beam
    if tokens.size > pruning.max_active:
        cutoff = max(cutoff, histogram_cutoff(tokens, best, max(cutoff, worst), pruning.max_active))
    return cutoff
