"""Viterbi alignment with the continuous-state HMM: it moves the boundaries of a known sequence of segments."""

import numpy as np

from streamasr.models.trained.tracks import Segments, carry, observe
from streamasr.search.compiled import compiled
from streamasr.units import Floats


@compiled
def best_lengths(model: Segments, frames: Floats, segments: np.ndarray, lengths: np.ndarray, reach: int) -> np.ndarray:
    """Return the lengths that score best, with each boundary at most `reach` frames from where `lengths` has it.

    Paths that end a segment at the same frame merge, which is exact only where the coupling is 0.
    """
    places, longest = 2 * reach + 1, model.stay.shape[1]
    scores, beliefs = np.full(places, -np.inf), np.ones((places, *model.priors.shape[1:]))
    chosen, belief = np.zeros((segments.size, places), np.int32), np.empty(model.priors.shape[1:])
    scores[reach], earliest = 0, -reach
    for index, segment in enumerate(segments):
        coupling = model.coupling[segments[index - 1] if index else -1, segment]
        new_scores, new_beliefs = np.full(places, -np.inf), np.empty_like(beliefs)
        for place in np.flatnonzero(scores > -np.inf):
            start, before = earliest + place, chosen[index - 1, place]
            entry = carry(beliefs[place], before, model.priors[segment], coupling, model.pull, belief)
            score = scores[place] + model.scale * entry
            for age in range(min(longest, len(frames) - start, lengths[index] + places - 1 - place)):
                score += model.scale * observe(belief, model.noise[segment], frames[start + age], age, belief)
                end, left = place + age + 1 - lengths[index], score + model.leave[segment, age]
                if end >= 0 and left > new_scores[end]:
                    new_scores[end], new_beliefs[end], chosen[index, end] = left, belief, age + 1
                score += model.stay[segment, age]
        scores, beliefs, earliest = new_scores, new_beliefs, earliest + lengths[index]
    found, moved = np.empty_like(lengths), 0
    for index in range(segments.size - 1, -1, -1):
        found[index] = chosen[index, reach + moved]
        moved += lengths[index] - found[index]
    return found
