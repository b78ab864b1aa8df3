"""The fuzzy HMM's passes, against sums over every path."""

from itertools import product

import numpy as np
import pytest

from streamasr.models.trained.choquet import EDGE, Chain, best_path_score, forward, occupancy

seeds = pytest.mark.parametrize("seed", range(10))


def chain_of(transitions, initial):
    edges = np.array([(*pair, 0) for pair in np.ndindex(transitions.shape)], EDGE)
    return Chain(edges, np.arange(3, dtype=np.int32), np.log(initial), np.zeros(3)).weighted(
        np.log(transitions).ravel()
    )


def task(seed):
    rng = np.random.default_rng(seed)
    transitions, initial, emitted = rng.dirichlet(np.ones(3), 3), rng.dirichlet(np.ones(3)), rng.random((5, 3))
    paths = np.array(list(product(range(3), repeat=5)))
    chances = initial[paths[:, 0]] * transitions[paths[:, :-1], paths[:, 1:]].prod(1) * emitted[range(5), paths].prod(1)
    return chain_of(transitions, initial), np.log(emitted, dtype=np.float32), paths, chances


@seeds
def test_the_probability_measure_is_the_classical_hmm(seed):
    chain, scores, paths, chances = task(seed)
    total, shares, stays = occupancy(chain, scores, False)
    visits = paths[..., None] == range(3)
    assert np.exp([total, best_path_score(chain, scores, False)]) == pytest.approx([chances.sum(), chances.max()], 1e-5)
    assert shares == pytest.approx(np.average(visits, 0, chances), abs=1e-5)
    assert stays == pytest.approx(np.average((visits[:, 1:] & visits[:, :-1]).sum(1), 0, chances), abs=1e-5)


@seeds
def test_the_possibility_score_lies_between_viterbi_and_forward(seed):
    chain, scores, _, chances = task(seed)
    total, shares, _ = occupancy(chain, scores, True)
    assert chances.max() <= np.exp(total) * 1.0001 <= chances.sum()
    assert best_path_score(chain, scores, True) <= total + 1e-9
    assert shares.sum(axis=1) == pytest.approx(np.ones(5))


@pytest.mark.parametrize(("possibility", "integral"), [(True, 0.21), (False, 0.30)])
def test_a_worked_integral(possibility, integral):
    chain = chain_of(np.tile([[0.6], [0.3], [0.1]], 3), [0.2, 0.5, 0.3])
    assert np.exp(forward(chain, np.zeros((2, 3), np.float32), possibility)[0][1, 0]) == pytest.approx(integral)
