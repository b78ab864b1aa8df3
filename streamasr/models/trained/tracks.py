"""The continuous-state HMM (Champion and Houghton 2016): speech as straight tracks through feature space.

A hypothesis carries a Gaussian belief, for each feature, about its segment's start value and slope:
the two means, and the covariance's three entries.
"""

from typing import NamedTuple

import numpy as np

from streamasr.search.compiled import compiled, inlined
from streamasr.search.graph import NONE
from streamasr.search.pruning import Pruning, pruning_cutoffs
from streamasr.search.traceback import LINK
from streamasr.units import Floats

HYPOTHESIS = np.dtype([("score", "f8"), ("segment", "i4"), ("age", "i4"), ("link", "i4")], align=True)


class Segments(NamedTuple):
    """priors: (segments, features, 5) beliefs. noise: (segments, features) variances.

    stay, leave: (segments, longest) log weights after so many frames, less one. onward, coupling: (segments + 1,
    segments) the log weight of each succession, and how far it carries the track on: 0 for PL, 1 for PLC. The
    last row is for an utterance's start. labels: written as each segment begins. Densities count `scale` times.
    pull: the precision with which a track is drawn to each segment's usual start. Without it, a track that is carried
    on would say which segment it is in only by its slope.
    """

    priors: np.ndarray
    noise: np.ndarray
    stay: np.ndarray
    leave: np.ndarray
    onward: np.ndarray
    coupling: np.ndarray
    labels: np.ndarray
    scale: float = 1.0
    pull: float = 0.0


@inlined
def observe(belief: np.ndarray, noise: np.ndarray, frame: Floats, age: int, updated: np.ndarray) -> float:
    """Return the log density of `frame`, at this age of its segment, and write the belief after it."""
    misses, spread = 0.0, 1.0
    for feature in range(frame.size):
        start, slope, ss, sl, ll = belief[feature]
        with_start, with_slope = ss + age * sl, sl + age * ll
        variance, miss = noise[feature] + with_start + age * with_slope, frame[feature] - start - age * slope
        gain = 1 / variance
        misses, spread = misses + miss * miss * gain, spread * 2 * np.pi * variance
        updated[feature, 0], updated[feature, 1] = start + with_start * gain * miss, slope + with_slope * gain * miss
        updated[feature, 2], updated[feature, 3] = ss - with_start**2 * gain, sl - with_start * with_slope * gain
        updated[feature, 4] = ll - with_slope**2 * gain
    return -0.5 * (misses + np.log(spread))


@inlined
def carry(belief: np.ndarray, frames: int, prior: np.ndarray, coupling: float, pull: float, begun: np.ndarray) -> float:
    """Write the belief at the start of a segment with `prior`, after one of so many frames. Return the log of the
    expected weight exp(-pull / 2 * distance ** 2), of the distance from that start to the segment's usual one."""
    misses, spread = 0.0, 1.0
    for feature in range(len(prior)):
        start, slope, ss, sl, ll = belief[feature]
        usual_start, usual_slope, usual_ss, usual_sl, usual_ll = prior[feature]
        mean = coupling * (start + frames * slope) + (1 - coupling) * usual_start
        variance = coupling**2 * (ss + 2 * frames * sl + frames**2 * ll) + (1 - coupling) * usual_ss
        kept, miss, lean = 1 / (1 + pull * variance), mean - usual_start, usual_sl / usual_ss
        misses, spread, variance = misses + pull * miss * miss * kept, spread * kept, variance * kept
        begun[feature, 0], begun[feature, 1] = usual_start + kept * miss, usual_slope + lean * kept * miss
        begun[feature, 2], begun[feature, 3] = variance, lean * variance
        begun[feature, 4] = usual_ll - lean * usual_sl + lean**2 * variance
    return -0.5 * (misses - np.log(spread)) if pull else 0.0


@compiled
def fit_track(
    model: Segments, frames: Floats, segments: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each segment's log density and final belief, for one way of cutting up `frames`."""
    densities, beliefs = np.zeros(segments.size), np.empty((segments.size, *model.priors.shape[1:]))
    at = 0
    for index in range(segments.size):
        segment, belief = segments[index], beliefs[index]
        coupling = model.coupling[segments[index - 1] if index else -1, segment]
        before = beliefs[index - 1] if index else model.priors[segment]
        densities[index] = carry(before, lengths[index - 1], model.priors[segment], coupling, model.pull, belief)
        for age in range(lengths[index]):
            densities[index] += observe(belief, model.noise[segment], frames[at + age], age, belief)
        at += lengths[index]
    return densities, beliefs


@compiled
def step(
    model: Segments, pruning: Pruning, paths: tuple[np.ndarray, np.ndarray], frame: Floats, place: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the hypotheses and their beliefs after `frame`, and their new links. place: the frame's number, and
    the next link's. Hypotheses merge on segment and age, which is exact only where the coupling is 0."""
    (old, beliefs), (number, first_link), count = paths, place, len(model.priors)
    new, updated = np.zeros(count + old.size, HYPOTHESIS), np.empty((count + old.size, *beliefs.shape[1:]))
    leaving, leaver, trial = np.full(count + 1, -np.inf), np.zeros(count + 1, np.int64), np.empty(beliefs.shape[1:])
    for index in range(old.size):
        was, now = old[index], new[count + index]
        score, now.score = was.score + (model.leave[was.segment, was.age] if was.segment < count else 0), -np.inf
        if score > leaving[was.segment]:
            leaving[was.segment], leaver[was.segment] = score, index
        if was.segment < count and was.age + 1 < model.stay.shape[1]:
            density = observe(beliefs[index], model.noise[was.segment], frame, was.age + 1, updated[count + index])
            now.score = was.score + model.stay[was.segment, was.age] + model.scale * density
            now.segment, now.age, now.link = was.segment, was.age + 1, was.link
    links, written, sources = np.zeros(count, LINK), 0, np.flatnonzero(leaving > -np.inf)
    for segment in range(count):
        now, belief = new[segment], updated[segment]
        now.score, now.segment, now.link = -np.inf, segment, NONE
        for source in sources:
            if model.onward[source, segment] > -np.inf:
                was, before, coupling = old[leaver[source]], beliefs[leaver[source]], model.coupling[source, segment]
                density = carry(before, was.age + 1, model.priors[segment], coupling, model.pull, trial)
                density += observe(trial, model.noise[segment], frame, 0, trial)
                score = leaving[source] + model.onward[source, segment] + model.scale * density
                if score > now.score:
                    now.score, now.link, belief[:] = score, was.link, trial
        if now.score > -np.inf and model.labels[segment] != NONE:
            link = links[written]
            link.previous, link.rival, link.label, link.frame = now.link, NONE, model.labels[segment], number
            now.link, written = first_link + written, written + 1
    alive = np.flatnonzero(new.score > -np.inf)  # type: ignore[attr-defined]
    alive = alive[new[alive].score >= pruning_cutoffs(new[alive], pruning, number)[1]]  # type: ignore[attr-defined]
    return new[alive], updated[alive], links[:written]
