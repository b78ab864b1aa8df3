"""Scores frames by mixtures of diagonal Gaussians: continuous, tied or semi-continuous, in any number of streams."""

from typing import NamedTuple

import numpy as np

from streamasr.jit import jit
from streamasr.units import Floats, Ints

REACH = 7.0
"""A Gaussian this far below the best of its codebook, in natural log units, is left out of the sums."""
LEAST_WEIGHT, LEAST_VARIANCE = 1e-7, 1e-4


class Mixtures(NamedTuple):
    """Codebook b serves the units owners[b]:owners[b + 1], and stream s has the features streams[s]:streams[s + 1].

    means, precisions: (codebooks, features, Gaussians), the latter halved. peaks: (codebooks, streams, Gaussians)
    log densities at the means. weights: (streams, Gaussians, units).
    """

    means: Floats
    precisions: Floats
    peaks: Floats
    weights: Floats
    streams: Ints
    owners: Ints

    @classmethod
    def of(cls, means: Floats, variances: Floats, weights: Floats, widths: list[int], books: np.ndarray) -> Mixtures:
        """means, variances: (codebooks, Gaussians, features). weights: (units, streams, Gaussians).
        widths: each stream's number of features. books: each unit's codebook, in rising order."""
        if not (
            means.shape == variances.shape == (len(means), weights.shape[2], sum(widths))
            and weights.shape[:2] == (books.size, len(widths))
            and weights.size > 0
            and min(widths) > 0
            and (np.diff(books, prepend=0, append=len(means) - 1) >= 0).all()
        ):
            raise ValueError("its means, variances and weights do not fit together")
        if not all((abs(part) < 1e12).all() for part in (means, variances, weights)):
            raise ValueError("its means, variances or weights are out of range")
        streams, variances = np.cumsum([0, *widths], dtype=np.int32), np.maximum(variances, LEAST_VARIANCE)
        peaks = -0.5 * np.add.reduceat(np.log(2 * np.pi * variances), streams[:-1], axis=2)
        parts = means.mT, 0.5 / variances.mT, peaks.mT, np.maximum(weights, LEAST_WEIGHT).transpose(1, 2, 0)
        means, precisions, tops, weights = (np.ascontiguousarray(part, np.float32) for part in parts)
        owners = np.searchsorted(books, range(len(means) + 1)).astype(np.int32)
        return cls(means, precisions, tops, weights, streams, owners)

    def of_units(self, units: np.ndarray) -> Mixtures:
        """Return the mixtures of just these units, each of which must have a codebook of its own."""
        weights, owners = np.ascontiguousarray(self.weights[..., units]), np.arange(units.size + 1, dtype=np.int32)
        return Mixtures(self.means[units], self.precisions[units], self.peaks[units], weights, self.streams, owners)

    def score(self, features: Floats, reach: float = REACH) -> Floats:
        """Return (frames, units) log likelihoods."""
        sums, offsets = mix(self, np.ascontiguousarray(features, np.float32), np.float32(reach))
        return shift(np.log(sums, out=sums), offsets, self.owners)

    def nearest(self, features: Floats) -> tuple[Floats, Floats]:
        """Return the (frames, features) means and precisions of each stream's densest Gaussian, in the codebook
        where together they are densest."""
        books, gaussians = densest(self, np.ascontiguousarray(features, np.float32))
        at = books[:, None], np.arange(self.streams[-1]), np.repeat(gaussians, np.diff(self.streams), axis=1)
        return self.means[at], 2 * self.precisions[at]


@jit(nogil=True, fastmath=True, inline="always")
def log_densities(model: Mixtures, book: int, stream: int, frame: Floats, densities: Floats) -> np.float32:
    """Write those of a stream's Gaussians, and return the highest."""
    peaks = model.peaks[book, stream]
    for gaussian in range(densities.size):
        densities[gaussian] = peaks[gaussian]
    for feature in range(model.streams[stream], model.streams[stream + 1]):
        value, means, precisions = frame[feature], model.means[book, feature], model.precisions[book, feature]
        for gaussian in range(densities.size):
            densities[gaussian] -= (value - means[gaussian]) * (value - means[gaussian]) * precisions[gaussian]
    best = densities[0]
    for gaussian in range(densities.size):
        best = densities[gaussian] if densities[gaussian] > best else best
    return best


@jit(nogil=True, fastmath=True)
def densest(model: Mixtures, features: Floats) -> tuple[Ints, Ints]:
    """Return each frame's codebook, and its (frames, streams) Gaussians in that."""
    (count, streams, size), frames = model.peaks.shape, len(features)
    totals, densities = np.zeros((frames, count), np.float32), np.empty(size, np.float32)
    for book in range(count):
        for stream in range(streams):
            for frame in range(frames):
                totals[frame, book] += log_densities(model, book, stream, features[frame], densities)
    books, gaussians = np.empty(frames, np.int32), np.empty((frames, streams), np.int32)
    for frame in range(frames):
        books[frame] = totals[frame].argmax()
        for stream in range(streams):
            log_densities(model, books[frame], stream, features[frame], densities)
            gaussians[frame, stream] = densities.argmax()
    return books, gaussians


@jit(nogil=True, fastmath=True, _nrt=False)
def mix_book(
    model: Mixtures, book: int, features: Floats, reach: np.float32, out: tuple[Floats, Floats, Floats, Floats]
) -> None:
    (sums, offsets, densities, room), first, last = out, model.owners[book], model.owners[book + 1]
    total = room[: last - first]
    for stream in range(model.streams.size - 1):
        for frame in range(len(features)):
            best = log_densities(model, book, stream, features[frame], densities)
            total[:] = 0
            for gaussian in range(densities.size):
                if densities[gaussian] >= best - reach:
                    share, weights = np.exp(densities[gaussian] - best), model.weights[stream, gaussian, first:last]
                    for unit in range(total.size):
                        total[unit] += share * weights[unit]
            product = sums[frame, first:last]
            for unit in range(total.size):
                product[unit] *= total[unit]
            offsets[frame, book] += best


@jit(nogil=True)
def mix(model: Mixtures, features: Floats, reach: np.float32) -> tuple[Floats, Floats]:
    """Return each unit's likelihood relative to its codebook's best Gaussians, and their (frames, codebooks) logs.
    One codebook is taken through all frames, so that it stays in the processor's cache."""
    _, gaussians, units = model.weights.shape
    sums, offsets = np.ones((len(features), units), np.float32), np.zeros((len(features), len(model.means)), np.float32)
    out = sums, offsets, np.empty(gaussians, np.float32), np.empty(units, np.float32)
    for book in range(len(model.means)):
        mix_book(model, book, features, reach, out)
    return sums, offsets


@jit(nogil=True)
def shift(logs: Floats, offsets: Floats, owners: Ints) -> Floats:
    for frame in range(len(logs)):
        for book in range(owners.size - 1):
            offset, row = offsets[frame, book], logs[frame, owners[book] : owners[book + 1]]
            for unit in range(row.size):
                row[unit] += offset
    return logs
