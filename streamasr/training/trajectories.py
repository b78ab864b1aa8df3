"""Trains the continuous-state HMM: from a Gaussian HMM's alignment, by EM and its own Viterbi alignment in turn."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from streamasr.language.ngram.arpa import START, STOP
from streamasr.models.trained.emissions import gaussians
from streamasr.models.trained.file import Arrays, Header, Trained
from streamasr.models.trained.hmm import SHORT_STATES, SILENCE, bigram
from streamasr.models.trained.tracks import Segments, fit_track
from streamasr.models.trained.trajectory import NEVER
from streamasr.search.automaton import follow
from streamasr.search.graph import NONE
from streamasr.training.baum_welch import baum_welch
from streamasr.training.bottleneck import fit_bottleneck
from streamasr.training.examples import Example
from streamasr.training.hmms import first_alignment, gaussian_rounds
from streamasr.training.plan import Plan
from streamasr.training.resegmentation import best_lengths
from streamasr.units import Floats

HIDDEN = 256, 256
STATES_PER_SEGMENT, LONGEST, PAUSE_EDGE = 3, 40, 3
FIRST_ROUNDS, ALIGNMENTS, ALIGNMENT_REACH = 3, 3, 4
LEAST_VARIANCE, PRIOR_SEGMENTS, FEWEST_PAIRS = 1e-3, 3, 10
PAUSE_COST, WORD_COST, DURATION_WEIGHT = 1.0, 4.0, 0.5


class Variant(NamedTuple):
    """start, slope: the variances of a track's start and slope, where a state's features have 1.
    The likeliest ones would let any track go almost anywhere, so that only its first frames said which it is.
    bonus: what a segment of speech earns. blur: how many times its noise is counted, once it is trained."""

    start: float
    slope: float
    scale: float
    bonus: float
    pull: float = 0.0
    blur: float = 1.0


VARIANTS = {
    "pl": Variant(start=0.1, slope=0.002, scale=0.18, bonus=0.3),
    "plc": Variant(start=1.0, slope=0.1, scale=0.25, bonus=2.8, pull=10.0, blur=2.0),
    "hybrid": Variant(start=0.1, slope=0.002, scale=0.18, bonus=0.0),
    "three-state": Variant(start=0.05, slope=0.002, scale=0.22, bonus=0.55),
}


class Tracks(NamedTuple):
    """All examples' bottleneck features, cut into segments of these lengths. names: each kind of segment's."""

    header: Header
    network: Arrays
    features: Floats
    segments: np.ndarray
    lengths: np.ndarray
    names: np.ndarray


class Aligned(NamedTuple):
    """What all variants share. Each frame's `states` are its phone and its place in that phone, of `sizes`."""

    header: Header
    network: Arrays
    features: Floats
    states: np.ndarray
    sizes: np.ndarray


def align_and_narrow(examples: Sequence[Example], plan: Plan) -> Aligned:
    header, topology, corpus, counts, _, tying, bands = first_alignment(examples, plan)
    counts = baum_welch(corpus, counts, tying, gaussian_rounds((1, 2, 4)), gaussians)[1]
    states = np.maximum(0, counts.likeliest(len(corpus.features)))
    header = replace(header, recipe=replace(header.recipe, count=header.recipe.bands))
    network, features = fit_bottleneck(header, bands, tying[states], HIDDEN)
    return Aligned(header, network, features, topology.contexts[states][:, [0, 3]], topology.lengths)


def at_centres(starts: np.ndarray, segments: np.ndarray, frames: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the starts and segments of a track that turns in the middle of each sound, and at each edge of a pause.
    One that may not jump has to use the time from one sound's middle to the next one's to get there."""
    lengths, pauses = np.diff(starts, append=frames), segments == SILENCE
    turns, long = starts + np.minimum(lengths // 2, np.where(pauses, PAUSE_EDGE, frames)), lengths > 3 * PAUSE_EDGE
    turns[0] = 0
    after = np.flatnonzero(pauses & long) + 1
    return np.insert(turns, after, (starts + lengths)[after - 1] - PAUSE_EDGE), np.insert(segments, after, SILENCE)


def cut(aligned: Aligned, variant: str) -> Tracks:
    """A phone is one segment, or three. A whole word has as many as if each three of its states were a phone."""
    (phones, places), sizes = aligned.states.T, aligned.sizes
    counts = sizes if variant == "three-state" else np.maximum(1, np.round(sizes / STATES_PER_SEGMENT)).astype(int)
    each = (np.cumsum(counts) - counts)[phones] + places * counts[phones] // sizes[phones]
    starts = np.flatnonzero(np.diff(each, prepend=NONE) | (np.diff(places, prepend=0) < 0))
    starts, segments = at_centres(starts, each[starts], each.size) if variant == "plc" else (starts, each[starts])
    pieces = [np.arange(start, end, LONGEST) for start, end in zip(starts, [*starts[1:], each.size], strict=True)]
    segments, lengths = np.repeat(segments, [*map(len, pieces)]), np.diff(np.concatenate(pieces), append=each.size)
    names = np.repeat(np.arange(counts.size), counts)
    return Tracks(aligned.header, aligned.network, aligned.features, segments, lengths, names)


def maximise(model: Segments, tracks: Tracks, prior_segments: float = PRIOR_SEGMENTS) -> Segments:
    """One round of EM, which is exact where the coupling is 0. Each estimate leans a little on that of all segments."""
    beliefs, count = fit_track(model, tracks.features, tracks.segments, tracks.lengths)[1], len(model.priors)

    def means(values: np.ndarray, owners: np.ndarray) -> np.ndarray:
        totals = np.zeros((count, *values.shape[1:]))
        np.add.at(totals, owners, values)
        seen = np.bincount(owners, minlength=count) + prior_segments
        return ((totals + prior_segments * values.mean(axis=0)).T / seen).T

    centres = means(beliefs[..., :2], tracks.segments)
    start, slope = np.moveaxis(beliefs[..., :2] - centres[tracks.segments], 2, 0)
    spreads = means(beliefs[..., 2:] + np.dstack([start * start, start * slope, slope * slope]), tracks.segments)
    age = (np.arange(len(tracks.features)) - np.repeat(np.cumsum(tracks.lengths) - tracks.lengths, tracks.lengths))[
        :, None
    ]
    start, slope, ss, sl, ll = np.moveaxis(np.repeat(beliefs, tracks.lengths, axis=0), 2, 0)
    misses = np.square(tracks.features - start - age * slope) + ss + 2 * age * sl + age * age * ll
    noise = np.maximum(means(misses, np.repeat(tracks.segments, tracks.lengths)), LEAST_VARIANCE)
    return model._replace(priors=np.dstack([centres, spreads + np.array([1e-5, 0, 1e-7])]), noise=noise)


def durations(tracks: Tracks) -> tuple[np.ndarray, np.ndarray]:
    """Return the weighted log chances of staying and of leaving at each age, by each segment's log-normal."""
    logs, ages = np.log(tracks.lengths), np.log(np.arange(1, LONGEST + 1))
    seen = np.bincount(tracks.segments, minlength=tracks.names.size)[:, None] + 1
    mean = (np.bincount(tracks.segments, logs, tracks.names.size)[:, None] + logs.mean()) / seen
    variance = np.bincount(tracks.segments, np.square(logs - mean[tracks.segments, 0]), tracks.names.size)[:, None]
    chances = np.exp(-0.5 * np.square(ages - mean) / ((variance + 0.5) / seen + 0.03) - ages) + 1e-5
    leave = chances / np.cumsum(chances[:, ::-1], axis=1)[:, ::-1]
    return DURATION_WEIGHT * np.log(np.maximum(1 - leave, 1e-30)), DURATION_WEIGHT * np.log(leave)


def successions(tracks: Tracks) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights onward and of ending. A pause counts as a sentence's end and the next one's start."""
    names, (vocabulary, _, ngrams) = tracks.names, bigram(tracks.header)
    firsts, lasts = np.flatnonzero(np.diff(names, prepend=NONE)), np.flatnonzero(np.diff(names, append=NONE))
    words = [vocabulary.index(name or STOP) for name in tracks.header.names]
    histories = [follow(*ngrams, 1, vocabulary.index(name or START))[0] for name in tracks.header.names]
    onward, endings = np.full((names.size + 1, names.size), NEVER), np.full(names.size, NEVER)
    onward[np.arange(names.size - 1), np.arange(1, names.size)] = 0
    onward[np.ix_(lasts, firsts)] = [[follow(*ngrams, history, word)[1] for word in words] for history in histories]
    onward[lasts, SILENCE] = np.maximum(onward[lasts, SILENCE], -3 * PAUSE_COST)
    onward[SILENCE, SILENCE], endings[lasts] = -PAUSE_COST, onward[lasts, SILENCE]
    onward[-1], endings[SILENCE] = onward[SILENCE], 0
    return onward, endings


def best_coupling(model: Segments, tracks: Tracks) -> np.ndarray:
    """Return, for each pair of segments, how much continuity explains the second best."""
    pairs, totals = (tracks.segments[:-1], tracks.segments[1:]), np.zeros((4, *model.coupling.shape))
    np.add.at(totals[3], pairs, 1)
    for total, coupling in zip(totals, (0, 0.5, 1), strict=False):
        trial = model._replace(coupling=np.full_like(model.coupling, coupling))
        np.add.at(total, pairs, fit_track(trial, tracks.features, tracks.segments, tracks.lengths)[0][1:])
    return np.where(totals[3] >= FEWEST_PAIRS, totals[:3].argmax(axis=0) / 2, 0)


def constrained(model: Segments, variant: Variant) -> Segments:
    """Give the priors the variant's variances, and move each segment's noise halfway to that of all."""
    priors = model.priors.copy()
    priors[..., 2:] = variant.start, 0, variant.slope
    return model._replace(priors=priors, noise=(model.noise + model.noise.mean(axis=0)) / 2)


def realigned(model: Segments, tracks: Tracks) -> Tracks:
    return tracks._replace(
        lengths=best_lengths(model, tracks.features, tracks.segments, tracks.lengths, ALIGNMENT_REACH)
    )


def first_segments(tracks: Tracks, onward: np.ndarray, name: str) -> Segments:
    """Fit each segment on its own, and then couple them."""
    variant, count, width = VARIANTS[name], tracks.names.size, tracks.features.shape[1]
    labels = np.where(np.diff(tracks.names, prepend=NONE) > 0, tracks.names, NONE).astype(np.int32)
    priors, coupling = np.tile([0, 0, 3, 0, 0.05], (count, width, 1)), np.zeros((count + 1, count))
    model = Segments(priors, np.ones((count, width)), *durations(tracks), onward, coupling, labels, variant.scale)
    for _ in range(FIRST_ROUNDS):
        model = maximise(model, tracks)
    if name == "hybrid":
        coupling[:] = best_coupling(model, tracks)
    elif name == "plc":
        coupling[:-1] = 1
    return constrained(model._replace(pull=variant.pull), variant)


def fit_segments(aligned: Aligned, name: str) -> Trained:
    tracks, variant = cut(aligned, name), VARIANTS[name]
    onward, endings = successions(tracks)
    model = first_segments(tracks, onward, name)
    for _ in range(ALIGNMENTS):
        tracks = realigned(model, tracks)
        stay, leave = durations(tracks)
        model = constrained(maximise(model._replace(stay=stay, leave=leave), tracks), variant)
    of_phones = tracks.header.centred and np.median(aligned.sizes) < SHORT_STATES
    earned = variant.bonus * (tracks.names > SILENCE) - (0 if of_phones else WORD_COST) * (model.labels > SILENCE)
    model = model._replace(noise=variant.blur * model.noise, onward=np.where(onward > NEVER, onward + earned, NEVER))
    arrays = {field: np.array(value, np.float32, ndmin=1) for field, value in model._asdict().items()}
    arrays |= tracks.network | {"labels": model.labels, "endings": endings.astype(np.float32)}
    return Trained(replace(tracks.header, variant=name, ngrams=[], dictionary={}), arrays)


def train_trajectories(examples: Sequence[Example], plan: Plan) -> Trained:
    return fit_segments(align_and_narrow(examples, plan), plan.variant)
