"""Adapts cepstra to the speaker and the room by constrained MLLR (Gales 1998): the affine transform under which
the model finds them likeliest. Each frame is given to its nearest Gaussians, so no transcript is needed."""

from math import exp
from typing import NamedTuple

import numpy as np

from streamasr.features.dynamics import sphinx_deltas
from streamasr.features.normalise import audible
from streamasr.models.mixtures import Mixtures
from streamasr.units import Floats

PRIOR_FRAMES, MEMORY_FRAMES = 100, 1500
"""How many frames' worth of evidence holds the transform at the identity, and over how many the past fades."""
MOST_ROUNDS, FRAMES_PER_ROUND, SWEEPS = 3, 40, 2
REACH, ORDERS = 3, 3
"""How far the differences look, and how many sets of features they make with the cepstra themselves."""


class Statistics(NamedTuple):
    """A transform scores vectors * log det, and w @ linear[row] - w @ quadratic[row] @ w / 2 for each row w."""

    vectors: float
    linear: np.ndarray
    quadratic: np.ndarray

    @classmethod
    def of(cls, inputs: np.ndarray, means: np.ndarray, precisions: np.ndarray) -> Statistics:
        """inputs: (vectors, width + 1). means, precisions: (vectors, width), of each one's Gaussian."""
        return cls(len(inputs), (precisions * means).T @ inputs, (precisions.T[:, None] * inputs.T) @ inputs)

    def plus(self, other: Statistics, weight: float) -> Statistics:
        linear, quadratic = self.linear + weight * other.linear, self.quadratic + weight * other.quadratic
        return Statistics(self.vectors + weight * other.vectors, linear, quadratic)

    def prior(self) -> Statistics:
        """Return statistics as strong as one vector's, for which the identity is best. That holds wherever the
        features vary more than one Gaussian does, as those of any speech do."""
        diagonals, identity = np.einsum("rcc->rc", self.quadratic) / self.vectors, np.eye(*self.linear.shape)
        return Statistics(1, (diagonals - 1) * identity, diagonals[:, None] * np.eye(diagonals.shape[1]))


def improved(transform: np.ndarray, statistics: Statistics, sweeps: int = SWEEPS) -> np.ndarray:
    """Make each row of the (width, width + 1) transform in turn the best, given the others."""
    transform, inverses = transform.copy(), np.linalg.inv(statistics.quadratic)
    for row in [*range(len(transform))] * sweeps:
        cofactors = np.append(np.linalg.inv(transform[:, :-1])[:, row], 0)
        along, least_squares = inverses[row] @ cofactors, inverses[row] @ statistics.linear[row]
        a, b = cofactors @ along, cofactors @ least_squares
        transform[row] = least_squares + along * (np.sqrt(b * b + 4 * a * statistics.vectors) - b) / (2 * a)
    return transform


class SpeakerTransform(NamedTuple):
    """An Adaptation for `mixtures` over cepstra and their two differences, which one matrix transforms alike.
    recent: the last cepstra, and whether each is audible, which the next block's differences need."""

    mixtures: Mixtures
    transform: np.ndarray
    statistics: Statistics
    recent: tuple[Floats, np.ndarray]

    @classmethod
    def identity(cls, mixtures: Mixtures, width: int) -> SpeakerTransform:
        mixtures.nearest(np.zeros((1, ORDERS * width), np.float32))  # Or the first word would wait for the kernel.
        nothing = Statistics(0, np.zeros((width, width + 1)), np.zeros((width, width + 1, width + 1)))
        silence = np.zeros((2 * REACH, width), np.float32), np.zeros(2 * REACH, bool)
        return cls(mixtures, np.eye(width, width + 1), nothing, silence)

    def apply(self, frames: Floats) -> Floats:
        return (frames @ self.transform[:, :-1].T + self.transform[:, -1]).astype(np.float32)

    def after(self, frames: Floats, raw: Floats) -> SpeakerTransform:
        """A long block is worth matching to the Gaussians again as the transform improves."""
        cepstra, heard = np.concatenate([self.recent[0], frames]), np.concatenate([self.recent[1], audible(raw)])
        usable = REACH + np.flatnonzero(np.lib.stride_tricks.sliding_window_view(heard, 2 * REACH + 1).all(axis=1))
        new, width = self._replace(recent=(cepstra[-2 * REACH :], heard[-2 * REACH :])), frames.shape[1]
        offsets = np.tile(np.eye(ORDERS, 1), (usable.size, 1))  # An offset cancels in a difference.
        inputs = np.hstack([sphinx_deltas(cepstra)[usable].reshape(-1, width), offsets])
        for _ in range(min(MOST_ROUNDS, -(-usable.size // FRAMES_PER_ROUND))):
            gaussians = self.mixtures.nearest((inputs @ new.transform.T).reshape(usable.size, -1))
            block = Statistics.of(inputs, *(part.reshape(-1, width) for part in gaussians))
            total = block.plus(self.statistics, exp(-usable.size / MEMORY_FRAMES))
            transform = improved(new.transform, total.plus(total.prior(), ORDERS * PRIOR_FRAMES))
            new = new._replace(transform=transform, statistics=total)
        return new
