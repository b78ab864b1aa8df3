"""Interval signals: every result encloses what the operation gives for any signal inside its input."""

from functools import cache
from typing import NamedTuple

import numpy as np

from streamasr.features.cepstra import FULL_SCALE, Recipe, cosines, filter_bank

EPSILON = float(np.finfo(np.float64).eps)
SINGLE_ROUNDING = 1e-4
"""The relative error allowed for ordinary MFCCs, which are computed in single precision."""


class Interval(NamedTuple):
    middle: np.ndarray
    radius: np.ndarray

    @classmethod
    def between(cls, lower: np.ndarray, upper: np.ndarray) -> Interval:
        middle = (lower + upper) / 2
        return cls(middle, np.nextafter(np.maximum(upper - middle, middle - lower), np.inf))

    @property
    def lower(self) -> np.ndarray:
        return np.nextafter(self.middle - self.radius, -np.inf)

    @property
    def upper(self) -> np.ndarray:
        return np.nextafter(self.middle + self.radius, np.inf)

    def padded(self, terms: int) -> np.ndarray:
        """Return the radius, widened by what rounding can do to a sum of so many terms."""
        return self.radius + terms * EPSILON * (abs(self.middle) + self.radius)


def linear(signal: Interval, matrix: np.ndarray) -> Interval:
    """Return the range of signal @ matrix, which is exact for each output."""
    return Interval(signal.middle @ matrix, signal.padded(len(matrix)) @ abs(matrix))


def convolve(signal: Interval, response: Interval) -> Interval:
    radius = signal.padded(response.middle.size)
    spread = np.convolve(radius, abs(response.middle)) + np.convolve(abs(signal.middle) + radius, response.radius)
    return Interval(np.convolve(signal.middle, response.middle), spread)


def z_transform(signal: Interval, points: np.ndarray) -> tuple[Interval, Interval]:
    """Return the real and the imaginary part at each complex point."""
    powers = points.astype(complex) ** -np.arange(signal.middle.shape[-1])[:, None]
    return linear(signal, powers.real), linear(signal, powers.imag)


def fourier(signal: Interval, size: int) -> tuple[Interval, Interval]:
    return z_transform(signal, np.exp(2j * np.pi * np.arange(size // 2 + 1) / size))


def distance(a: Interval, b: Interval) -> tuple[np.ndarray, np.ndarray]:
    """Return the least and the greatest Euclidean distance between points of the two, along the last axis."""
    apart, slack = abs(a.middle - b.middle), a.radius + b.radius
    return np.linalg.norm(np.maximum(0, apart - slack), axis=-1), np.linalg.norm(apart + slack, axis=-1)


def k_means(points: Interval, centres: Interval, rounds: int = 20) -> tuple[Interval, np.ndarray, np.ndarray]:
    """Return the centres moved, each point's nearest, and the (points, centres) that could be nearest to it."""
    ends, means = (np.hstack([interval.middle, interval.radius]) for interval in (points, centres))
    for _ in range(rounds):
        # The squared differences of both ends add up to twice those of the middles and the radii.
        nearest = (np.square(means).sum(axis=1) - 2 * ends @ means.T).argmin(axis=1)
        for centre in np.unique(nearest):
            means[centre] = ends[nearest == centre].mean(axis=0)
    centres = Interval(*np.hsplit(means, 2))
    least, most = np.transpose(
        [distance(points, Interval(*centre)) for centre in zip(*centres, strict=True)], (1, 2, 0)
    )
    return centres, nearest, least <= most.min(axis=1, keepdims=True)


@cache
def quadratic_forms(recipe: Recipe) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A band's energy is x'Qx, over a frame's samples and the one before. Return the (samples, 2 * bins) matrix M
    of pre-emphasis, window and Fourier transform in one, the weights w in Q = M diag(w) M', and each sum of |Q|."""
    taps = np.eye(recipe.window + 1)
    tapered = (taps[:, 1:] - recipe.preemphasis * taps[:, :-1]) * np.hamming(recipe.window) * FULL_SCALE
    matrix = np.hstack([part.middle for part in fourier(Interval(tapered, 0 * tapered), recipe.fft_size)])
    weights = np.vstack([filter_bank(recipe)] * 2).astype(np.float64).T
    return matrix, weights, np.array([abs(matrix[:, w > 0] * w[w > 0] @ matrix[:, w > 0].T).sum() for w in weights])


def band_energies(recipe: Recipe, frames: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """Return (frames, bands) bounds for (frames, window + 1) samples, each of which may be off by `radius`."""
    matrix, weights, sums = quadratic_forms(recipe)
    spectrum = frames.astype(np.float64) @ matrix
    energy = np.square(spectrum) @ weights.T
    pulls = [abs(spectrum[:, w > 0] * w[w > 0] @ matrix[:, w > 0].T).sum(axis=1) for w in weights]
    swing = radius * np.transpose(pulls)
    lower = np.square(np.maximum(0, energy - swing)) / np.maximum(energy, 1e-300)
    return lower * (1 - SINGLE_ROUNDING), (energy + 2 * swing + radius**2 * sums) * (1 + SINGLE_ROUNDING)


def interval_cepstra(recipe: Recipe, lower: np.ndarray, upper: np.ndarray) -> Interval:
    """Return MFCCs from bounds on band energies, with the same floor as ordinary ones."""
    return linear(Interval.between(np.log(lower + recipe.floor), np.log(upper + recipe.floor)), cosines(recipe))
