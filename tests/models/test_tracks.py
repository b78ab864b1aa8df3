"""The continuous-state HMM, against one dense Gaussian over all frames."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from streamasr.models.trained.tracks import Segments, fit_track
from streamasr.models.trained.trajectory import bottleneck, segments_of
from streamasr.models.trained.trajectory_decoder import TrajectoryDecoder
from streamasr.search.pruning import Pruning
from streamasr.search.space import Space
from streamasr.training.resegmentation import best_lengths
from streamasr.training.trajectories import Tracks, at_centres, maximise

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


@pytest.mark.parametrize("pull", [0.0, 3.0])
@pytest.mark.parametrize("coupling", [0, 0.5, 1])
def test_the_score_is_that_of_one_dense_gaussian(coupling, pull):
    """Everything is a linear function of a constant and of independent standard normals, two for each segment.
    The pull is as if each start were seen at its usual value, with a density whose peak is 1."""
    segments, lengths, frames = np.array([0, 1, 0]), np.array([3, 2, 4]), np.random.default_rng(0).normal(size=(9, 1))
    basis, rows, starts, end = np.eye(7), [], [], np.zeros(7)
    for index, (segment, length) in enumerate(zip(segments, lengths, strict=True)):
        (mean, slope_mean, ss, sl, ll), g = PRIORS[segment, 0], coupling * bool(index)
        start = g * end + (1 - g) * mean * basis[0] + np.sqrt((1 - g) * ss) * basis[2 * index + 1]
        slope = (
            slope_mean * basis[0]
            + sl / ss * (start - mean * basis[0])
            + np.sqrt(ll - sl**2 / ss) * basis[2 * index + 2]
        )
        rows += [start + age * slope for age in range(length)]
        starts, end = [*starts, start], start + length * slope
    seen, noise, peaks = frames[:, 0], NOISE[np.repeat(segments, lengths), 0], 0
    if pull:
        rows, seen, noise = rows + starts, [*seen, *PRIORS[segments, 0, 0]], [*noise, *[1 / pull] * 3]
        peaks = 3 * norm(scale=pull**-0.5).logpdf(0)
    means, loadings = np.array(rows)[:, 0], np.array(rows)[:, 1:]
    dense = multivariate_normal(means, loadings @ loadings.T + np.diag(noise))
    found = fit_track(model(coupling)._replace(pull=pull), frames.astype("f"), segments, lengths)[0].sum()
    assert found == pytest.approx(dense.logpdf(seen) - peaks, abs=1e-4)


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


def test_passes_over_growing_or_revised_frames_end_as_a_single_pass_does():
    frames, space = np.random.default_rng(0).normal(size=(40, 1)).astype("f"), Space(None, None, [" 0", " 1"])
    decoder = TrajectoryDecoder(model(0.5), np.zeros(2), space, Pruning())
    for heard in frames[:20], frames[:30], -frames[:35], -frames, -frames[:25]:
        fresh = TrajectoryDecoder(model(0.5), np.zeros(2), space, Pruning())
        fresh.advance(heard, len(heard))
        decoder.advance(heard, 0)
        assert (decoder.ended().score, decoder.ended().best) == (fresh.ended().score, fresh.ended().best)


def test_em_never_lowers_the_likelihood_of_pl():
    rng = np.random.default_rng(0)
    segments, lengths = rng.integers(2, size=40), rng.integers(2, 7, 40)
    frames = rng.normal(size=(lengths.sum(), 1)).cumsum(axis=0).astype("f")
    fitted, scores = model(0), []
    for _ in range(10):
        scores.append(fit_track(fitted, frames, segments, lengths)[0].sum())
        fitted = maximise(fitted, Tracks(None, {}, frames, segments, lengths, None), prior_segments=0)
    assert (np.diff(scores) > 0).all()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("reach", [0, 1, 5])
def test_pl_alignment_finds_the_best_boundaries_within_reach(seed, reach):
    rng, segments, before = np.random.default_rng(seed), np.array([0, 1, 1, 0]), np.array([3, 1, 5, 3])
    frames, leave = 2 * rng.normal(size=(12, 1)).astype("f"), rng.uniform(0.1, 0.9, (2, 6))
    fitted = model(0)._replace(stay=np.log(1 - leave), leave=np.log(leave), scale=0.7)

    def score(lengths):
        timing = sum(
            fitted.stay[s, : n - 1].sum() + fitted.leave[s, n - 1] for s, n in zip(segments, lengths, strict=True)
        )
        return timing + 0.7 * fit_track(fitted, frames, segments, lengths)[0].sum()

    ways = [np.array(way) for way in product(range(1, 7), repeat=4) if sum(way) == 12]
    best = max((way for way in ways if abs(np.cumsum(way - before)).max() <= reach), key=score)
    assert best_lengths(fitted, frames, segments, before, reach).tolist() == best.tolist()


def test_plc_alignment_finds_the_turns_of_a_continuous_track():
    segments, lengths = np.array([0, 1, 0, 1, 0]), np.array([3, 5, 2, 6, 4])
    track = np.interp(np.arange(20), np.cumsum([0, *lengths]), [1, -1, 1, -1, 1, -1]).astype("f")[:, None]
    fitted = model(1)._replace(noise=np.full((2, 1), 1e-3), pull=10.0)
    assert best_lengths(fitted, track, segments, np.full(5, 4), 3).tolist() == lengths.tolist()


def test_a_continuous_track_turns_in_the_middle_of_sounds_and_at_the_edges_of_pauses():
    starts, segments = at_centres(np.array([0, 20, 30, 31, 35, 41]), np.array([0, 1, 2, 0, 3, 0]), 60)
    assert starts.tolist() == [0, 17, 25, 30, 33, 38, 44, 57]
    assert segments.tolist() == [0, 0, 1, 2, 0, 3, 0, 0]


def test_a_file_with_two_layers_and_no_weights_of_its_own_is_read_as_format_1_wrote_it():
    rng, cepstra = np.random.default_rng(0), np.full((1, 1), 2, "f")
    first, second = rng.normal(size=(11, 4)), rng.normal(size=(4, 1))
    arrays = {name: getattr(model(1), name) for name in Segments._fields[:7]} | {"endings": np.zeros(2)}
    arrays |= {"centre": 0, "spread": 1, "weights_0": first, "biases_0": 1, "weights_1": second, "biases_1": -9}
    assert (segments_of(arrays).scale, segments_of(arrays).pull) == (0.45, 0)
    assert bottleneck(arrays, cepstra)[0] == pytest.approx(np.maximum(2 * first.sum(axis=0) + 1, 0) @ second - 9)
