"""Trains each kind of HMM: Gaussians first, from a flat start, and the others from the Gaussians' alignment."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from streamasr.features.cepstra import Energies, Recipe
from streamasr.features.dynamics import with_deltas
from streamasr.features.levels import Leveller, speech_extent
from streamasr.language.ngram.arpa import NEVER
from streamasr.models.trained.emissions import EMISSIONS, gaussians
from streamasr.models.trained.file import Arrays, Header, Trained
from streamasr.training.augmentation import varied
from streamasr.training.baum_welch import Corpus, Counts, Update, baum_welch
from streamasr.training.examples import Example, choose_recipe, is_connected
from streamasr.training.kneser_ney import estimate
from streamasr.training.plan import Plan
from streamasr.training.topology import Topology
from streamasr.training.tying import tie
from streamasr.training.updates import update_gaussians, update_tables
from streamasr.units import Floats
lazy from streamasr.training import classifiers  # scikit-learn takes a second to load.

FIRST_ROUNDS, SENTENCE_ROUNDS, COMMAND_ROUNDS = (1, 1, 2), (1, 2, 4, 4, 8, 8, 8), (1, 2, 4, 8, 16, 32, 32)
MONOPHONE_ROUNDS = 1, 1, 1, 1, 2, 2, 4, 4
"""The most Gaussians for each unit, round by round."""
SILENCE_BOOSTS = {"gmm": 1.5, "fuzzy": 1.5, "discrete": 1.5, "mlp": 4.0, "svm": 4.0}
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


def first_alignment(examples: Sequence[Example], plan: Plan) -> Alignment:
    recipe, sentences = choose_recipe(examples, plan.features), [list(example.words) for example in examples]
    centred, heard = is_connected(examples), list(varied(examples))
    bands = [Energies(recipe).push(example.audio) for example in heard]
    topology = Topology(heard, [*map(speech_extent, bands)], plan.lexicon)
    features = np.concatenate([with_deltas(cepstra_of(recipe, centred, one)) for one in bands])
    corpus, table = Corpus(features, np.cumsum([0, *map(len, bands)]), topology.chains), topology.untied()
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
    ngrams = [[(words, (max(p, 3 * NEVER), b)) for words, (p, b) in order.items()] for order in estimate(sentences, 2)]
    header = Header(
        kind=plan.kind,
        variant=plan.variant,
        recipe=recipe,
        centred=centred,
        names=topology.names,
        dictionary=topology.dictionary,
        ngrams=ngrams,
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
