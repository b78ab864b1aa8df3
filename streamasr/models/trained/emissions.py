"""How each kind of trained HMM scores a frame. Features are cepstra with their deltas and double deltas."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np

from streamasr.features.dynamics import stacked
from streamasr.models.mixtures import Mixtures
from streamasr.models.trained.file import Arrays
from streamasr.units import Floats

CONTEXT, CONTEXT_STEP = 6, 3
"""A classifier sees every third frame, up to six either way."""


class Emissions(Protocol):
    def __call__(self, features: Floats, units: np.ndarray | None = None, /) -> Floats:
        """Return (frames, units) log likelihoods, for these units or all."""


def gaussians(arrays: Arrays) -> Emissions:
    means = arrays["means"]
    mixtures = Mixtures.of(
        means, arrays["variances"], arrays["weights"][:, None], [means.shape[2]], np.arange(len(means))
    )

    def score(features: Floats, units: np.ndarray | None = None) -> Floats:
        if features.shape[1] != means.shape[2]:
            raise ValueError("its Gaussians do not fit its features")
        return (mixtures if units is None else mixtures.of_units(units)).score(features)

    return score


def standardised(arrays: Arrays, features: Floats) -> np.ndarray:
    return (features - arrays["centre"]) / arrays["spread"]


def squared_distances(rows: Floats, centres: Floats) -> np.ndarray:
    return np.square(rows).sum(axis=1)[:, None] - 2 * rows @ centres.T + np.square(centres).sum(axis=1)


def codes(arrays: Arrays, features: Floats) -> list[np.ndarray]:
    """Return the nearest entry of each stream's codebook. The streams are the thirds of the features."""
    streams = zip(arrays["codebooks"], np.hsplit(standardised(arrays, features), 3), strict=False)
    return [squared_distances(stream, codebook).argmin(axis=1) for codebook, stream in streams]


def discrete(arrays: Arrays, features: Floats) -> Floats:
    return np.sum(
        [table[found] for table, found in zip(arrays["tables"], codes(arrays, features), strict=True)], axis=0
    )


def in_context(arrays: Arrays, features: Floats) -> Floats:
    return stacked(standardised(arrays, features), CONTEXT, CONTEXT_STEP)


def layers(arrays: Arrays, rows: Floats, count: int) -> Floats:
    """Return the values of a perceptron's layer `count` before its nonlinearity."""
    for layer in range(count):
        rows = (np.maximum(rows, 0) if layer else rows) @ arrays[f"weights_{layer}"] + arrays[f"biases_{layer}"]
    return rows


def scaled_likelihoods(logits: Floats, priors: Floats) -> Floats:
    """Return log posteriors less log priors, which differ from log likelihoods by the same amount for every unit."""
    logits = logits - logits.max(axis=1, keepdims=True)
    return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True)) - np.log(priors)


def perceptron(arrays: Arrays, features: Floats) -> Floats:
    return scaled_likelihoods(layers(arrays, in_context(arrays, features), 3), arrays["priors"])


def radial(landmarks: Floats, rows: Floats) -> Floats:
    return np.exp(-0.5 / rows.shape[1] * squared_distances(rows, landmarks))


def support_vectors(arrays: Arrays, features: Floats) -> Floats:
    """Platt's sigmoid is folded into the weights."""
    logits = layers(arrays, radial(arrays["landmarks"], in_context(arrays, features)), 1)
    return scaled_likelihoods(-np.logaddexp(0, -logits), arrays["priors"])


def for_all_units(score: Callable[[Arrays, Floats], Floats]) -> Callable[[Arrays], Emissions]:
    def emissions(arrays: Arrays, features: Floats, units: np.ndarray | None = None) -> Floats:
        return np.ascontiguousarray(score(arrays, features)[:, slice(None) if units is None else units], np.float32)

    return lambda arrays: partial(emissions, arrays)


EMISSIONS = {
    "gmm": gaussians,
    "fuzzy": gaussians,
    "discrete": for_all_units(discrete),
    "mlp": for_all_units(perceptron),
    "svm": for_all_units(support_vectors),
}
