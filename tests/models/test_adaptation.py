"""Constrained MLLR, against a general optimiser and a known distortion."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import norm

from streamasr.features.cepstra import Cepstra, Recipe
from streamasr.features.normalise import CepstralNormaliser
from streamasr.models.framewise import FramewiseEncoder
from streamasr.models.mixtures import Mixtures
from streamasr.models.sphinx.adaptation import Statistics, improved
from streamasr.models.sphinx.model import Sphinx, bundled_folder
from tests.support import AUDIO

pytest.importorskip("pocketsphinx")


@pytest.fixture(scope="module")
def sphinx():
    return Sphinx(bundled_folder())


@pytest.fixture(scope="module")
def raw(sphinx):
    return sphinx.stages().extractor.push(AUDIO)


def centred(raw):
    return CepstralNormaliser(13, scale=False).apply(raw, raw)


def test_the_nearest_gaussians_are_the_densest_of_one_codebook():
    rng = np.random.default_rng(0)
    means, variances, frames = rng.normal(size=(3, 4, 5)), rng.uniform(0.5, 2, (3, 4, 5)), rng.normal(size=(20, 5))
    found = Mixtures.of(means, variances, np.ones((3, 2, 4)), [2, 3], np.arange(3)).nearest(frames)
    ways = [(book, [one, one, other, other, other], range(5)) for book, one, other in np.ndindex(3, 4, 4)]
    for frame, mean, precision in zip(frames, *found, strict=True):
        best = ways[np.argmax([norm.logpdf(frame, means[way], variances[way] ** 0.5).sum() for way in ways])]
        assert mean == pytest.approx(means[best])
        assert precision == pytest.approx(1 / variances[best])


def test_the_transform_is_the_likeliest_and_its_prior_the_identity():
    rng = np.random.default_rng(0)
    inputs, precisions = np.c_[rng.normal(0, 2, (50, 3)), np.ones(50)], rng.uniform(0.5, 2, (50, 3))
    means = inputs @ (np.eye(3, 4) + rng.normal(0, 0.3, (3, 4))).T + rng.normal(0, 0.5, (50, 3))

    def cost(flat):
        transform = flat.reshape(3, 4)
        density = norm.logpdf(inputs @ transform.T, means, precisions**-0.5).sum()
        return -density - 50 * np.linalg.slogdet(transform[:, :3])[1]

    statistics, best = Statistics.of(inputs, means, precisions), minimize(cost, np.eye(3, 4).ravel()).x.reshape(3, 4)
    assert improved(np.eye(3, 4), statistics, sweeps=200) == pytest.approx(best, abs=1e-3)
    assert improved(best, statistics.prior(), sweeps=200) == pytest.approx(np.eye(3, 4), abs=1e-3)


def test_it_undoes_most_of_a_distortion(sphinx, raw):
    plain, start = centred(raw), sphinx.stages().adaptation
    bent = plain @ (np.eye(13) + np.random.default_rng(0).normal(0, 0.08, (13, 13))).astype("f") + 2
    one, other = (start.after(frames, raw).apply(frames) for frames in (plain, bent))
    assert np.square(one - other).mean() < 0.5 * np.square(plain - bent).mean()


def test_digital_silence_teaches_nothing(sphinx, raw):
    zeros, start = sphinx.stages().extractor.push(np.zeros(16_000, "f")), sphinx.stages().adaptation
    padded = np.concatenate([zeros, raw, zeros])
    assert start.after(centred(padded), padded).transform == pytest.approx(start.after(centred(raw), raw).transform)


def test_finals_depend_on_neither_partial_passes_nor_discarded_segments(sphinx):
    def scores(encoder, audio, block=0, keep=True):
        settled = []
        for piece in np.split(audio, range(block, audio.size - 3000, block) if block else []):
            encoder.push(piece)
            if piece.size == block:
                values, count, _ = encoder.partial_pass(quick=False)
                settled.append(values[:count])
        settled.append(encoder.final_pass(audio.size).values)
        encoder.end_segment(keep)
        return np.concatenate(settled)

    first, second = AUDIO[:48_000], AUDIO[48_000:80_000]
    plain = Recipe(bands=25, low=130, high=6800, transform="dct", lifter=22)  # An estimate of noise is never discarded.
    quiet, busy = (FramewiseEncoder(sphinx.stages()._replace(extractor=Cepstra(plain)), live=True) for _ in range(2))
    assert np.array_equal(scores(quiet, first), scores(busy, first, block=1234))
    scores(busy, first[::-1], block=777, keep=False)
    assert np.array_equal(scores(quiet, second), scores(busy, second, block=500))
