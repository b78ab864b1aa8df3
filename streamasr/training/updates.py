"""How Gaussians and codebook tables are estimated from counts."""

import numpy as np
lazy from sklearn.cluster import KMeans

from streamasr.models.trained.emissions import codes, standardised
from streamasr.models.trained.file import Arrays
from streamasr.training.baum_welch import Corpus, Counts
from streamasr.units import Floats

FRAMES_PER_GAUSSIAN, PRIOR_FRAMES = 70, 20
"""A variance is drawn towards that of all states together as if by so many frames."""
SPLIT_DEVIATIONS = 0.3
MOST_CODES, FRAMES_PER_CODE, PRIOR_COUNT = 1024, 60, 0.02
BACKGROUND_DOUBT = 100
"""Silence is smoothed this much more, since a room may sound unlike any in training."""
LENT = 0.2
"""The share of a code's counts that goes to the codes it is confused with."""


def normalisation(features: Floats) -> Arrays:
    return {"centre": features.mean(axis=0), "spread": features.std(axis=0) + np.float32(1e-4)}


def split(means: Floats, variances: Floats, weights: np.ndarray, count: int) -> tuple[Floats, Floats, np.ndarray]:
    """Halve the heaviest of one unit's Gaussians until it has `count`."""
    means, variances, weights = (part[weights > 1e-4] for part in (means, variances, weights))
    while weights.size < count:
        heaviest = weights.argmax()
        shift = SPLIT_DEVIATIONS * np.sqrt(variances[heaviest])
        means, variances = np.vstack([means, means[heaviest] + shift]), np.vstack([variances, variances[heaviest]])
        means[heaviest] -= shift
        weights[heaviest] /= 2
        weights = np.append(weights, weights[heaviest])
    return means, variances, weights


def responsibilities(frames: Floats, means: Floats, variances: Floats, weights: np.ndarray) -> np.ndarray:
    logs = frames @ (means / variances).T - np.square(frames) @ (0.5 / variances).T
    logs += np.log(weights) - 0.5 * (np.square(means) / variances + np.log(variances)).sum(axis=1)
    shares = np.exp(logs - logs.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)


def update_gaussians(most: int, corpus: Corpus, counts: Counts, tying: np.ndarray, old: Arrays) -> Arrays:
    """Each unit gets as many Gaussians as its frames can support, up to `most`."""
    units, width = tying[counts.states], corpus.features.shape[1]
    order, size = np.argsort(units, kind="stable"), tying.max() + 1
    mass, (sums, squares) = np.zeros((size, most, 1)), np.zeros((2, size, most, width))
    for unit, rows in enumerate(np.split(order, np.searchsorted(units[order], np.arange(1, size)))):
        frames, shares = corpus.features[counts.frames[rows]], counts.shares[rows, None].astype(np.float32)
        if old and (count := min(most, int(shares.sum() / FRAMES_PER_GAUSSIAN))) > 1:
            gaussians = split(old["means"][unit], old["variances"][unit], old["weights"][unit], count)
            shares = shares * responsibilities(frames, *gaussians)
        used = shares.shape[1]
        mass[unit, :used, 0], sums[unit, :used], squares[unit, :used] = (
            shares.sum(axis=0),
            shares.T @ frames,
            shares.T @ np.square(frames),
        )
    means = sums / np.maximum(mass, 1e-9)
    scatter = np.maximum(squares - means * sums, 0)
    variances = (scatter + PRIOR_FRAMES * (scatter.sum(axis=(0, 1)) / mass.sum() + 1e-4)) / (mass + PRIOR_FRAMES)
    mass[:, 0] += 1e-9
    means = np.where(mass > 0, means, 1e3)  # Out of the way of the Gaussians in use.
    found = {"means": means, "variances": variances, "weights": mass[..., 0] / mass.sum(axis=1)}
    return {name: array.astype(np.float32) for name, array in found.items()}


def with_confusions(tables: np.ndarray) -> np.ndarray:
    """Smooth (streams, codes, units) counts by co-occurrence: codes of the same units stand in for each other."""
    codes_of_unit, units_of_code = (tables / (tables.sum(axis, keepdims=True) + 1e-9) for axis in (1, 2))
    return (1 - LENT) * tables + LENT * codes_of_unit @ (units_of_code.mT @ tables)


def find_codebooks(streams: int, corpus: Corpus) -> Arrays:
    """By k-means, outside the known pauses, whose noise would take codes that tell no words apart."""
    arrays, size = normalisation(corpus.features), int(np.clip(len(corpus.features) / FRAMES_PER_CODE, 8, MOST_CODES))
    speech = corpus.features if corpus.pauses is None else corpus.features[~corpus.pauses]
    sample = standardised(arrays, speech[:: len(speech) // 50_000 + 1])
    fit = KMeans(size, n_init=1, max_iter=30, random_state=0).fit
    return arrays | {"codebooks": np.array([fit(stream).cluster_centers_ for stream in np.hsplit(sample, 3)[:streams]])}


def update_tables(streams: int, corpus: Corpus, counts: Counts, tying: np.ndarray, old: Arrays) -> Arrays:
    """The codebooks are found once. All streams share the same counts."""
    old = old or find_codebooks(streams, corpus)
    tables = np.zeros((streams, old["codebooks"].shape[1], tying.max() + 1))
    for table, found in zip(tables, np.hstack([codes(old, features) for features in corpus.each()]), strict=True):
        np.add.at(table, (found[counts.frames], tying[counts.states]), counts.shares)
    tables = with_confusions(tables) + PRIOR_COUNT * np.where(np.arange(tables.shape[2]), 1, BACKGROUND_DOUBT)
    return old | {"tables": np.log(tables / tables.sum(axis=1, keepdims=True)).astype(np.float32)}
