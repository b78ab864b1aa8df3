"""The continuous-state HMM, against one dense Gaussian over all frames."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from streamasr.models.trained.tracks import Segments, fit_track
from streamasr.models.trained.trajectory_decoder import TrajectoryDecoder
from streamasr.search.pruning import Pruning
from streamasr.search.space import Space
from streamasr.training.trajectories import Tracks, maximise

PRIORS = np.array([[[1.0, 0.5, 1.0, 0.2, 0.3]], [[-1.0, 0.0, 2.0, -0.3, 0.2]]])
NOISE = np.array([[0.3], [0.5]])


def model(coupling):
    half = np.full((2, 6), np.log(0.5))
    return Segments(
        PRIORS,
        NOISE,
        half,
        half,
        np.zeros((3, 2)),
        np.vstack([np.full((2, 2), coupling), [0, 0]]),
        np.arange(2, dtype=np.int32),
    )


@pytest.mark.parametrize("coupling", [0, 0.5, 1])
def test_the_score_is_that_of_one_dense_gaussian(coupling):
    """Everything is a linear function of a constant and of independent standard normals, two for each segment."""
    segments, lengths, frames = np.array([0, 1, 0]), np.array([3, 2, 4]), np.random.default_rng(0).normal(size=(9, 1))
    basis, rows, end = np.eye(7), [], np.zeros(7)
    for index, (segment, length) in enumerate(zip(segments, lengths, strict=True)):
        (mean, slope_mean, ss, sl, ll), g = PRIORS[segment, 0], coupling * bool(index)
        start = g * end + (1 - g) * mean * basis[0] + np.sqrt((1 - g) * ss) * basis[2 * index + 1]
        slope = (
            slope_mean * basis[0]
            + sl / ss * (start - mean * basis[0])
            + np.sqrt(ll - sl**2 / ss) * basis[2 * index + 2]
        )
        rows += [start + age * slope for age in range(length)]
        end = start + length * slope
    means, loadings = np.array(rows)[:, 0], np.array(rows)[:, 1:]
    dense = multivariate_normal(means, loadings @ loadings.T + np.diag(NOISE[np.repeat(segments, lengths), 0]))
    assert fit_track(model(coupling), frames.astype("f"), segments, lengths)[0].sum() == pytest.approx(
        dense.logpdf(frames[:, 0]), abs=1e-4
    )


@pytest.mark.parametrize("seed", range(5))
def test_unpruned_pl_decoding_finds_the_best_of_all_segmentations(seed):
    frames, scores = 2 * np.random.default_rng(seed).normal(size=(5, 1)).astype("f"), {}
    for cuts in product([False, True], repeat=4):
        lengths = np.diff(np.flatnonzero([True, *cuts, True]))
        for segments in product(range(2), repeat=lengths.size):
            scores[fit_track(model(0), frames, np.array(segments), lengths)[0].sum() + 5 * np.log(0.5)] = segments
    decoder = TrajectoryDecoder(model(0), np.zeros(2), Space(None, None, [" 0", " 1"]), Pruning())
    decoder.advance(np.concatenate([frames[:3], -frames]), 2)
    decoder.advance(frames[2:], 1)
    assert decoder.ended().score == pytest.approx(max(scores))
    assert tuple(int(span.word) for span in decoder.ended().best) == scores[max(scores)]


def test_em_never_lowers_the_likelihood_of_pl():
    rng = np.random.default_rng(0)
    segments, lengths = rng.integers(2, size=40), rng.integers(2, 7, 40)
    frames = rng.normal(size=(lengths.sum(), 1)).cumsum(axis=0).astype("f")
    fitted, scores = model(0), []
    for _ in range(10):
        scores.append(fit_track(fitted, frames, segments, lengths)[0].sum())
        fitted = maximise(fitted, Tracks(None, {}, frames, segments, lengths, None), prior_segments=0)
    assert (np.diff(scores) > 0).all()
