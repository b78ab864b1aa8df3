"""The trainer's parts, against closed forms."""

from functools import partial

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm

from streamasr.models.trained.emissions import EMISSIONS, codes, scaled_likelihoods
from streamasr.training import updates
from streamasr.training.baum_welch import Corpus, baum_welch
from streamasr.training.classifiers import platt
from streamasr.training.examples import Example
from streamasr.training.topology import Topology
from streamasr.training.tying import tie

SOUNDS = {"A": 0.0, "B": 4.0, "C": 8.0}


def corpus_of(sentences, lexicon, colouring=0.0):
    """Each phone is twelve frames around its own value, to which the phone before it adds `colouring` times its."""
    rng, parts = np.random.default_rng(0), []
    for words in sentences:
        values = np.array([SOUNDS[phone] for word in words for phone in lexicon[word][0]])
        parts.append(np.pad(np.repeat(values + colouring * np.append(0, values[:-1]), 12), 5, constant_values=-9))
    topology = Topology(
        [Example("", None, words) for words in sentences], [slice(5, part.size - 5) for part in parts], lexicon
    )
    features = (np.concatenate(parts)[:, None] + rng.normal(0, 0.5, (sum(map(len, parts)), 3))).astype(np.float32)
    corpus, contexts = Corpus(features, np.cumsum([0, *map(len, parts)]), topology.chains), topology.contexts
    return topology, corpus, topology.untied()[contexts[:, 0], 0, 0, contexts[:, 3]]


@pytest.mark.parametrize(
    ("kind", "update"), [("gmm", partial(updates.update_gaussians, 1)), ("discrete", partial(updates.update_tables, 3))]
)
def test_unsmoothed_training_never_lowers_the_likelihood(monkeypatch, kind, update):
    monkeypatch.setattr(updates, "PRIOR_COUNT", 1e-9)
    monkeypatch.setattr(updates, "PRIOR_FRAMES", 1e-9)
    monkeypatch.setattr(updates, "LENT", 0)
    topology, corpus, tying = corpus_of([("ab",), ("ab", "c")] * 10, {"ab": [("A", "B")], "c": [("C",)]})
    start = topology.flat_start(corpus.bounds)
    scores = [baum_welch(corpus, start, tying, [update] * rounds, EMISSIONS[kind])[1].score for rounds in (1, 2, 3, 5)]
    assert (np.diff(scores) > 0).all()


def test_a_unit_lends_counts_only_to_codes_that_are_confused_with_its_own():
    """Codes 0 and 1 share unit 0, so unit 1 may emit code 1 too. Code 2 shares no unit, and unit 3 has no frames."""
    counts = np.array([[[5.0, 5, 0, 0], [5, 0, 0, 0], [0, 0, 7, 0]]])
    smoothed = updates.with_confusions(counts)
    assert smoothed.sum(axis=1) == pytest.approx(counts.sum(axis=1))
    assert smoothed[0, 1:, 1] == pytest.approx([5 * updates.LENT / 4, 0])


def test_no_code_is_spent_on_known_pauses():
    features, pauses = np.random.default_rng(0).normal(size=(1200, 3)).astype(np.float32), np.arange(1200) < 800
    features[pauses] -= 50
    arrays = updates.find_codebooks(3, Corpus(features, np.array([0, 1200]), [], pauses))
    assert abs(arrays["codebooks"][..., 0].T * arrays["spread"] + arrays["centre"]).max() < 5


def test_three_streams_score_as_one_with_the_outer_product_table():
    rng = np.random.default_rng(0)
    tables, features = rng.dirichlet(np.ones(4), (3, 2)).mT, rng.normal(size=(9, 6))
    arrays = {"centre": 0, "spread": 1, "codebooks": rng.normal(size=(3, 4, 2)), "tables": np.log(tables)}
    joint = np.einsum("au,bu,cu->abcu", *tables)
    assert np.exp(EMISSIONS["discrete"](arrays)(features)) == pytest.approx(joint[tuple(codes(arrays, features))], 1e-5)


def test_exact_posteriors_give_the_likelihood_less_the_evidence():
    priors, likelihoods = np.array([0.2, 0.8]), norm.pdf(np.arange(4)[:, None], [0, 2])
    expected = np.log(likelihoods / (likelihoods @ priors)[:, None])
    assert scaled_likelihoods(np.log(likelihoods * priors), priors) == pytest.approx(expected)


def test_platts_sigmoid_meets_its_softened_targets():
    slope, offset = platt(np.repeat([1, -1], [8, 3]), np.repeat([True, False], [8, 3]))
    assert expit([offset + slope, offset - slope]) == pytest.approx([0.9, 0.2], abs=1e-4)


@pytest.mark.parametrize("colouring", [0, 0.5])
def test_states_are_split_by_the_contexts_that_matter(colouring):
    topology, corpus, tying = corpus_of([("ba",), ("ca",)] * 100, {"ba": [("B", "A")], "ca": [("C", "A")]}, colouring)
    rounds = [partial(updates.update_gaussians, 1)]
    _, counts = baum_welch(corpus, topology.flat_start(corpus.bounds), tying, rounds, EMISSIONS["gmm"])
    table = tie(corpus, counts, topology.contexts, topology.untied())
    assert (table[1, 2, 0, 1] != table[1, 3, 0, 1]) == bool(colouring)
