"""Trains each kind of HMM: Gaussians first, from a flat start, and the others from the Gaussians' alignment."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from streamasr.features.background import speech_in
from streamasr.features.cepstra import Energies, Recipe
from streamasr.features.dynamics import with_deltas
from streamasr.features.frames import HOP
from streamasr.features.levels import Leveller, speech_extent
from streamasr.language.ngram.arpa import NEVER, STOP, Entry
from streamasr.models.trained.emissions import EMISSIONS, gaussians
from streamasr.models.trained.file import Arrays, Header, Trained
from streamasr.training.augmentation import varied
from streamasr.training.baum_welch import Corpus, Counts, Update, baum_welch
from streamasr.training.examples import Example, choose_recipe, is_connected
from streamasr.training.kneser_ney import Ngram, estimate
from streamasr.training.plan import Plan
from streamasr.training.topology import Topology
from streamasr.training.tying import tie
from streamasr.training.updates import update_gaussians, update_tables
from streamasr.units import Floats
lazy from streamasr.training import classifiers  # scikit-learn takes a second to load.

FIRST_ROUNDS, SENTENCE_ROUNDS, COMMAND_ROUNDS = (1, 1, 2), (1, 2, 4, 4, 8, 8, 8), (1, 2, 4, 8, 16, 16, 16)
MONOPHONE_ROUNDS = 1, 1, 1, 1, 2, 2, 4, 4
"""The most Gaussians for each unit, round by round."""
BREAKING_OFF = -7.0
"""Before its last word, the most log probability that a command leaves to words that never came next."""
PAUSE_MARGIN = 4
"""A word may go on for so many frames beyond its audible part."""
SILENCE_BOOSTS = {"gmm": 1.5, "fuzzy": 1.5, "discrete": 0.75, "mlp": 3.0, "svm": 3.0}
"""Around commands, a noise that training never heard fits silence too badly. A classifier takes it for a little of
every unit, and dividing by the priors then favours the rare ones."""


class Alignment(NamedTuple):
    """`table` ties the topology's states to units, and `tying` is its entry for each of them."""

    header: Header
    topology: Topology
    corpus: Corpus
    counts: Counts
    table: np.ndarray
    tying: np.ndarray
    bands: list[Floats]


def gaussian_rounds(schedule: Sequence[int]) -> list[Update]:
    return [partial(update_gaussians, most) for most in schedule]


def cepstra_of(recipe: Recipe, centred: bool, bands: Floats) -> Floats:
    return Leveller(recipe, centred).apply(bands, bands)


def speech_of_copies(recipe: Recipe, examples: Sequence[Example], copies: Sequence[Example]) -> list[slice]:
    """Return the frames of each copy's speech, as found before the noise was added. The copies take the examples in
    turn, and set each between equal pauses."""
    extents = [(one.audio.size, speech_in(Energies(recipe).push(one.audio)).extent) for one in examples]
    found = []
    for copy, (size, speech) in zip(copies, cycle(extents)):
        pause = (copy.audio.size - size) // (2 * HOP)
        found.append(slice(pause + speech.start, pause + speech.stop))
    return found


def pauses_around(speech: slice, frames: int) -> np.ndarray:
    return ~np.isin(np.arange(frames), range(speech.start - PAUSE_MARGIN, speech.stop + PAUSE_MARGIN))


def bigram_of(examples: Sequence[Example], connected: bool) -> list[list[tuple[Ngram, Entry]]]:
    """Commands are seldom said in part. Were that as likely as a few examples suggest, noise would hide weak words."""
    orders = estimate([list(example.words) for example in examples], 2)
    if not connected:
        words, pairs = orders
        unfinished = {word: entry for word, entry in words.items() if (*word, STOP) not in pairs}
        words |= {word: (chance, min(backoff, BREAKING_OFF)) for word, (chance, backoff) in unfinished.items()}
    return [[(words, (max(p, 3 * NEVER), b)) for words, (p, b) in order.items()] for order in orders]


def first_alignment(examples: Sequence[Example], plan: Plan) -> Alignment:
    """The pauses around commands are held to silence. Left to itself, each word would learn noise in its first and
    last states, and would then be heard in any noise."""
    recipe = choose_recipe(examples, plan.features)
    centred, heard = is_connected(examples), list(varied(examples))
    bands = [Energies(recipe).push(example.audio) for example in heard]
    speech = [*map(speech_extent, bands)] if centred else speech_of_copies(recipe, examples, heard)
    pauses = None if centred else np.concatenate([*map(pauses_around, speech, map(len, bands), strict=True)])
    topology = Topology(heard, speech, plan.lexicon)
    features = np.concatenate([with_deltas(cepstra_of(recipe, centred, one)) for one in bands])
    corpus, table = Corpus(features, np.cumsum([0, *map(len, bands)]), topology.chains, pauses), topology.untied()
    contexts = topology.contexts
    tying, rounds = table[contexts[:, 0], 0, 0, contexts[:, 3]], MONOPHONE_ROUNDS if plan.lexicon else FIRST_ROUNDS
    counts = baum_welch(
        corpus,
        topology.flat_start(corpus.bounds),
        tying,
        gaussian_rounds(rounds),
        gaussians,
        plan.variant == "possibility",
    )[1]
    if plan.lexicon:
        table = tie(corpus, counts, contexts, table)
        tying = table[tuple(contexts.T)]
    header = Header(
        kind=plan.kind,
        variant=plan.variant,
        recipe=recipe,
        centred=centred,
        names=topology.names,
        dictionary=topology.dictionary,
        ngrams=bigram_of(examples, centred),
        phrases=sorted({example.phrase for example in examples}) if plan.kind == "fuzzy" else [],
    )
    return Alignment(header, topology, corpus, counts, table, tying, bands)


def rounds_of(plan: Plan, connected: bool) -> list[Update]:
    if plan.kind == "discrete":
        return [partial(update_tables, 1 if plan.variant == "one-stream" else 3)] * 3
    if plan.kind in ("mlp", "svm"):
        return [classifiers.update_perceptron] * 2 if plan.kind == "mlp" else [classifiers.update_support_vectors]
    return gaussian_rounds(SENTENCE_ROUNDS if connected else COMMAND_ROUNDS)


def train_hmm(examples: Sequence[Example], plan: Plan) -> Trained:
    header, _, corpus, counts, table, tying, _ = first_alignment(examples, plan)
    arrays: Arrays = baum_welch(
        corpus, counts, tying, rounds_of(plan, header.centred), EMISSIONS[plan.kind], plan.variant == "possibility"
    )[0]
    boost = 0.0 if header.centred else SILENCE_BOOSTS[plan.kind]
    return Trained(replace(header, silence_boost=boost), arrays | {"tying": table})
