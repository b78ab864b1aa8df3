from itertools import product

import numpy as np
import pytest
from sklearn.cluster import KMeans

from streamasr.features.cepstra import Recipe, cepstra, energies
from streamasr.features.frames import Framer
from streamasr.features.intervals import (
    Interval,
    band_energies,
    convolve,
    distance,
    fourier,
    interval_cepstra,
    k_means,
    z_transform,
)
from tests.support import SAYS_FIRST

RNG = np.random.default_rng(0)
SIGNAL, RESPONSE = (Interval(RNG.normal(size=size), RNG.random(size) / 4) for size in (5, 3))


def corners(interval):
    return np.array(
        list(product(*zip(interval.middle - interval.radius, interval.middle + interval.radius, strict=True)))
    )


def assert_attained(bounds, values):
    assert (bounds.lower <= values).all() and (values <= bounds.upper).all()
    assert np.array([values.min(axis=0), values.max(axis=0)]) == pytest.approx(np.array([bounds.lower, bounds.upper]))


def test_corners_attain_the_bounds_of_each_linear_operation():
    exact, points = Interval(RESPONSE.middle, np.zeros(3)), np.array([2, 0.5 + 1j])
    assert_attained(convolve(SIGNAL, exact), np.array([np.convolve(x, exact.middle) for x in corners(SIGNAL)]))
    transforms = np.fft.rfft(corners(SIGNAL), 8), np.array([np.polyval(x[::-1], 1 / points) for x in corners(SIGNAL)])
    for (real, imaginary), values in zip((fourier(SIGNAL, 8), z_transform(SIGNAL, points)), transforms, strict=True):
        assert_attained(real, values.real)
        assert_attained(Interval(imaginary.middle, imaginary.radius + 1e-14), values.imag)


def test_an_uncertain_response_is_enclosed_too():
    bounds = convolve(SIGNAL, RESPONSE)
    values = np.array([np.convolve(x, h) for x in corners(SIGNAL) for h in corners(RESPONSE)])
    assert (bounds.lower <= values).all() and (values <= bounds.upper).all()


def test_an_intervals_distance_from_itself_is_up_to_its_width():
    assert distance(SIGNAL, SIGNAL) == pytest.approx((0, np.linalg.norm(2 * SIGNAL.radius)))


@pytest.mark.parametrize("steps", [0.5, 8])
def test_perturbed_speech_stays_inside_its_interval_cepstra(steps):
    recipe, frames = Recipe(window=400, bands=24, transform="dct", floor=1.0), Framer(401, 0).push(SAYS_FIRST[:8000])
    bounds = interval_cepstra(recipe, *band_energies(recipe, frames, steps / 32768))
    for signs in RNG.choice([-1, 1], frames.shape), np.sign(frames), -np.sign(np.diff(frames, prepend=0)):
        moved = (frames + signs * steps / 32768).astype(np.float32)
        found = cepstra(recipe, energies(recipe, moved[:, 1:] - np.float32(0.97) * moved[:, :-1]))
        assert (bounds.lower <= found).all() and (found <= bounds.upper).all()
    assert np.median(bounds.radius) < steps


def test_k_means_of_points_is_ordinary_k_means():
    points = RNG.normal(size=(60, 3))
    centres, nearest, possible = k_means(Interval(points, 0 * points), Interval(points[:4], 0 * points[:4]))
    assert centres.middle == pytest.approx(KMeans(4, init=points[:4], tol=0).fit(points).cluster_centers_)
    assert (possible == (nearest[:, None] == range(4))).all()
    assert k_means(Interval(points, 0 * points + 9), centres)[2].all()
