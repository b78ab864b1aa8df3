import numpy as np
import pytest
from scipy.linalg import solve_toeplitz

from streamasr.features.dynamics import with_deltas
from streamasr.features.lpc import cepstrum, predictors


def test_the_cepstrum_of_two_poles():
    n = np.arange(1, 7)
    assert cepstrum(np.array([[0.9, -0.2, 0, 0, 0, 0]]), np.array([np.e]))[0] == pytest.approx(
        [1, *(0.5**n + 0.4**n) / n]
    )


def test_predictors_solve_the_normal_equations():
    signal = np.random.default_rng(0).normal(size=99).cumsum()
    lags = np.correlate(signal, signal, "full")[98:104]
    assert predictors(lags[None])[0][0] == pytest.approx(solve_toeplitz(lags[:-1], lags[1:]))


def test_the_deltas_of_a_parabola():
    assert with_deltas(np.arange(11.0)[:, None] ** 2)[5] == pytest.approx([25, 10, 2])
