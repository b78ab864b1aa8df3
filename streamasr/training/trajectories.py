"""Trains the continuous-state HMM on a Gaussian HMM's alignment: the bottleneck network, then the segments by EM."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from streamasr.language.ngram.arpa import START, STOP
from streamasr.models.trained.emissions import gaussians
from streamasr.models.trained.file import Arrays, Header, Trained
from streamasr.models.trained.hmm import SILENCE, bigram
from streamasr.models.trained.tracks import Segments, fit_track
from streamasr.models.trained.trajectory import NEVER, bottleneck, network_input
from streamasr.search.automaton import follow
from streamasr.search.graph import NONE
from streamasr.training.baum_welch import Corpus, baum_welch
from streamasr.training.classifiers import fit_perceptron, labelled
from streamasr.training.examples import Example
from streamasr.training.hmms import cepstra_of, first_alignment, gaussian_rounds
from streamasr.training.plan import Plan
from streamasr.training.updates import normalisation
from streamasr.units import Floats

HIDDEN, UPDATES = (512, 9, 512), 8000
STATES_PER_SEGMENT, LONGEST, ROUNDS = 3, 40, 6
LEAST_VARIANCE, PRIOR_SEGMENTS, FEWEST_PAIRS = 1e-3, 3, 10
PAUSE_COST, FREEDOM = 1.0, 0.1
COSTS = {"pl": 1.5, "plc": 4.0, "hybrid": 2.0, "three-state": 0.0}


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
    recipe = replace(header.recipe, count=header.recipe.bands)
    corpus = Corpus(np.concatenate([cepstra_of(recipe, header.centred, one) for one in bands]), corpus.bounds, [])
    network = normalisation(corpus.features)
    network["spread"] = np.sqrt(network["spread"] * network["spread"].mean())  # High cepstra are mostly noise.
    inputs, frames = labelled(corpus, tying[states], lambda cepstra: network_input(network, cepstra), 400_000)
    network |= fit_perceptron(inputs, tying[states[frames]], HIDDEN, tying.max() + 1, UPDATES)
    narrow = np.concatenate([bottleneck(network, cepstra) for cepstra in corpus.each()])
    network = {name: array for name, array in network.items() if not name.endswith(("_2", "_3"))}
    places = topology.contexts[states][:, [0, 3]]
    return decorrelated(Aligned(replace(header, recipe=recipe), network, narrow, places, topology.lengths))


def decorrelated(aligned: Aligned) -> Aligned:
    """Tracks are modelled feature by feature, so turn the bottleneck until, within states, its features are
    uncorrelated and of unit variance, and those of the states' means uncorrelated too."""
    features, network = aligned.features, aligned.network
    states = np.unique(aligned.states, axis=0, return_inverse=True)[1].ravel()
    means = np.transpose([np.bincount(states, column) / np.bincount(states) for column in features.T])[states]
    values, vectors = np.linalg.eigh(np.cov((features - means).T))
    whitening = vectors / np.sqrt(values + 1e-6)
    turn, centre = (whitening @ np.linalg.eigh(np.cov((means @ whitening).T))[1][:, ::-1]).astype("f"), features.mean(0)
    network = network | {"weights_1": network["weights_1"] @ turn, "biases_1": (network["biases_1"] - centre) @ turn}
    return aligned._replace(network=network, features=(features - centre) @ turn)


def cut(aligned: Aligned, variant: str) -> Tracks:
    """A phone is one segment, or three. A whole word has as many as if each three of its states were a phone."""
    (phones, places), sizes = aligned.states.T, aligned.sizes
    counts = sizes if variant == "three-state" else np.maximum(1, np.round(sizes / STATES_PER_SEGMENT)).astype(int)
    each = (np.cumsum(counts) - counts)[phones] + places * counts[phones] // sizes[phones]
    starts = np.flatnonzero(np.diff(each, prepend=NONE) | (np.diff(places, prepend=0) < 0))
    starts = np.concatenate(
        [np.arange(start, end, LONGEST) for start, end in zip(starts, [*starts[1:], each.size], strict=True)]
    )
    names = np.repeat(np.arange(counts.size), counts)
    return Tracks(
        aligned.header, aligned.network, aligned.features, each[starts], np.diff(starts, append=each.size), names
    )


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
    """Return the log chances of staying and of leaving at each age, by a log-normal for each kind of segment."""
    logs, ages = np.log(tracks.lengths), np.log(np.arange(1, LONGEST + 1))
    seen = np.bincount(tracks.segments, minlength=tracks.names.size)[:, None] + 1
    mean = (np.bincount(tracks.segments, logs, tracks.names.size)[:, None] + logs.mean()) / seen
    variance = np.bincount(tracks.segments, np.square(logs - mean[tracks.segments, 0]), tracks.names.size)[:, None]
    chances = np.exp(-0.5 * np.square(ages - mean) / ((variance + 0.5) / seen + 0.03) - ages) + 1e-5
    leave = chances / np.cumsum(chances[:, ::-1], axis=1)[:, ::-1]
    return np.log(np.maximum(1 - leave, 1e-30)), np.log(leave)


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


def tightened(model: Segments, variant: str) -> Segments:
    """The likeliest priors let any segment's track go almost anywhere, so that only its first frames say which
    it is. Most of that freedom is counted as noise instead, and each word or phone gets a cost."""
    priors, freed = model.priors.copy(), (1 - FREEDOM) * model.priors[..., 2]
    priors[..., 2:] *= FREEDOM
    onward = model.onward - COSTS[variant] * (model.labels > SILENCE)
    return model._replace(priors=priors, noise=model.noise + freed * (0.5 if variant == "plc" else 1), onward=onward)


def fit_segments(aligned: Aligned, variant: str) -> Trained:
    tracks = cut(aligned, variant)
    count, width, (onward, endings) = tracks.names.size, tracks.features.shape[1], successions(tracks)
    begins = np.diff(tracks.names, prepend=NONE) > 0
    labels, coupling = np.where(begins, tracks.names, NONE).astype(np.int32), np.zeros((count + 1, count))
    priors = np.tile([0, 0, 1, 0, 0.05], (count, width, 1))
    model = Segments(priors, np.full((count, width), 0.1), *durations(tracks), onward, coupling, labels)
    for _ in range(ROUNDS):
        model = maximise(model, tracks)
    if variant == "hybrid":
        coupling[:] = best_coupling(model, tracks)
    elif variant != "pl":
        coupling[:-1] = 1 if variant == "plc" else ~begins
    for _ in range(0 if variant == "pl" else ROUNDS):
        model = maximise(model, tracks)
    model = tightened(model, variant)
    arrays = {name: getattr(model, name).astype(np.float32) for name in Segments._fields[:6]}
    arrays |= tracks.network | {"labels": labels, "endings": endings.astype(np.float32)}
    return Trained(replace(tracks.header, variant=variant, ngrams=[], dictionary={}), arrays)


def train_trajectories(examples: Sequence[Example], plan: Plan) -> Trained:
    return fit_segments(align_and_narrow(examples, plan), plan.variant)
