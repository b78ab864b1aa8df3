"""Decides which tokens survive a frame, and which of the losers are remembered."""

from typing import NamedTuple

import numpy as np

from streamasr.search.compiled import compiled, inner

BINS = 64
BEAM_SLACK = 0.5
EVERY_PATH, OTHER_WORDS, OTHER_WORDS_AT_BOUNDARIES = range(3)


class Pruning(NamedTuple):
    """Beams are in natural log units. Paths within `lattice_beam` of a winner are kept as its `rivals`.

    exact: meet `max_active` by ranking the tokens, not by a histogram.
    adaptive: while `max_active` binds, expect the next frame to need no wider a beam than this one kept.
    group_beams: for each group of states. opening_beam: the first frame's, from which the beam moves
    evenly to `beam` over `opening_frames`. tentative: the frames are a partial pass's.
    """

    beam: float = np.inf
    max_active: int = 2**30
    lattice_beam: float = 0.0
    rivals: int = EVERY_PATH
    min_active: int = 0
    exact: bool = False
    adaptive: bool = False
    group_beams: tuple[float, float, float, float] = (np.inf, np.inf, np.inf, np.inf)
    opening_beam: float = np.inf
    opening_frames: int = 0
    tentative: bool = False


@inner
def beam_at(pruning: Pruning, frame: int) -> float:
    if frame >= pruning.opening_frames:
        return pruning.beam
    return pruning.opening_beam + (pruning.beam - pruning.opening_beam) * frame / pruning.opening_frames


@inner
def extremes(tokens: np.ndarray) -> tuple[float, float]:
    best, worst = -np.inf, np.inf
    for token in tokens:
        best, worst = max(best, token.score), min(worst, token.score)
    return best, worst


@inner
def entry_beam(tokens: np.ndarray, pruning: Pruning, frame: int) -> float:
    """Return how far behind the best so far a successor of `tokens` may be, and still be worth making."""
    if tokens.size <= pruning.min_active:
        return np.inf
    beam = beam_at(pruning, frame)
    if pruning.adaptive and tokens.size > 0.8 * pruning.max_active:
        best, worst = extremes(tokens)
        return min(beam, best - worst + BEAM_SLACK)
    return beam


@compiled
def ranked_score(tokens: np.ndarray, rank: int) -> float:
    """Return the score of the token that is `rank`th best."""
    return np.partition(tokens.score.copy(), tokens.size - rank)[tokens.size - rank]  # type: ignore[attr-defined]


@compiled
def histogram_cutoff(tokens: np.ndarray, best: float, floor: float, max_active: int) -> float:
    """Return the lowest bin edge between `floor` and `best` with at most `max_active` tokens above it."""
    counts = np.zeros(BINS + 1, np.int64)
    width = (best - floor) / BINS + 1e-12
    for token in tokens:
        counts[min(int((best - token.score) * (1 / width)), BINS)] += 1
    above = 0
    for index in range(BINS + 1):
        above += counts[index]
        if above > max_active:
            return best - width * index
    return floor


@compiled
def pruning_cutoffs(tokens: np.ndarray, pruning: Pruning, frame: int) -> tuple[float, float, float]:
    """Return the best score, the lowest that survives, and the one from which no group's beam may prune.

    The beam keeps the search accurate. The cap bounds a frame's cost when many paths score alike, and the
    minimum keeps alternatives alive when one path leads by far.
    """
    best, worst = extremes(tokens)
    cutoff, safe = best - beam_at(pruning, frame), best
    if tokens.size > pruning.max_active and pruning.exact:
        cutoff = max(cutoff, ranked_score(tokens, pruning.max_active))
    elif tokens.size > pruning.max_active:
        cutoff = max(cutoff, histogram_cutoff(tokens, best, max(cutoff, worst), pruning.max_active))
    least = min(pruning.min_active, pruning.max_active)
    close, narrowest = 0, max(cutoff, best - min(pruning.group_beams))
    for token in tokens[: tokens.size if least else 0]:
        close += token.score >= narrowest
    if close < least:
        safe = ranked_score(tokens, least) if tokens.size > least else worst
    return best, min(cutoff, safe), safe
