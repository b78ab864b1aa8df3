"""The classifiers of the hybrid HMMs, fitted by scikit-learn to an alignment."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from streamasr.models.trained.emissions import in_context, radial
from streamasr.models.trained.file import Arrays
from streamasr.training.baum_welch import Corpus, Counts
from streamasr.training.updates import normalisation
from streamasr.units import Floats

HIDDEN, UPDATES, BATCH = (256, 256), 4000, 256
LANDMARKS, FRAMES_PER_LANDMARK, SVM_FRAMES, HELD_OUT = 1200, 10, 70_000, 5
RIDGE, SVM_STEPS = 0.05, 40
UNSEEN = -30.0


@contextmanager
def for_a_fixed_time() -> Iterator[None]:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        yield


def labelled(
    corpus: Corpus, labels: np.ndarray, inputs: Callable[[Floats], Floats], most: int
) -> tuple[Floats, np.ndarray]:
    """Return at most so many frames' inputs, and their numbers. Silence, the first label, would swamp the
    others, so it is thinned; priors must be counted after that."""
    chance = np.where(labels == 0, min(1, 0.15 * (labels > 0).sum() / max(1, (labels == 0).sum())), labels > 0)
    chosen = np.random.default_rng(0).random(labels.size) < chance * min(1, most / chance.sum())
    chosen[np.unique(labels, return_index=True)[1]] = True
    chosen &= labels >= 0
    parts = zip(corpus.each(), np.split(chosen, corpus.bounds[1:-1]), strict=True)
    return np.concatenate([inputs(features)[mask] for features, mask in parts]), np.flatnonzero(chosen)


def last_layer(weights: np.ndarray, biases: np.ndarray, classes: np.ndarray, size: int) -> tuple[Floats, Floats]:
    """Give every one of `size` units a column. Of two classes, scikit-learn scores only the second."""
    if classes.size == 2 and biases.size == 1:
        weights, biases = np.hstack([-weights, weights]) / 2, np.hstack([-biases, biases]) / 2
    full, offsets = np.zeros((len(weights), size), np.float32), np.full(size, UNSEEN, np.float32)
    full[:, classes], offsets[classes] = weights, biases
    return full, offsets


def fit_perceptron(
    inputs: Floats, labels: np.ndarray, hidden: tuple[int, ...], size: int, updates: int = UPDATES
) -> Arrays:
    epochs, batch = int(np.clip(updates * BATCH / labels.size, 3, 20)), min(BATCH, labels.size)
    network = MLPClassifier(hidden, "relu", alpha=0.02, batch_size=batch, max_iter=epochs, random_state=0)
    with for_a_fixed_time():
        network.fit(inputs, labels)
    weights, biases = [*network.coefs_], [*network.intercepts_]
    weights[-1], biases[-1] = last_layer(weights[-1], biases[-1], network.classes_, size)
    return {
        f"{name}_{n}": array
        for name, part in (("weights", weights), ("biases", biases))
        for n, array in enumerate(part)
    }


def priors(labels: np.ndarray, size: int) -> Floats:
    return ((np.bincount(labels, minlength=size) + 1) / (labels.size + size)).astype(np.float32)


def aligned_units(corpus: Corpus, counts: Counts, tying: np.ndarray) -> np.ndarray:
    return np.append(tying, -1)[counts.likeliest(len(corpus.features))]


def update_perceptron(corpus: Corpus, counts: Counts, tying: np.ndarray, _: Arrays) -> Arrays:
    arrays, labels, size = normalisation(corpus.features), aligned_units(corpus, counts, tying), tying.max() + 1
    inputs, frames = labelled(corpus, labels, lambda features: in_context(arrays, features), 400_000)
    return arrays | fit_perceptron(inputs, labels[frames], HIDDEN, size) | {"priors": priors(labels[frames], size)}


def platt(decisions: np.ndarray, positive: np.ndarray) -> tuple[float, float]:
    """Return the slope and offset of the logit that fits Platt's softened targets best, by Newton's method."""
    target = np.where(positive, (positive.sum() + 1) / (positive.sum() + 2), 1 / ((~positive).sum() + 2))
    fit = LogisticRegression(alpha=1e-9, solver="newton-cholesky", tol=1e-7).fit(
        np.tile(decisions.astype(float), 2)[:, None], np.repeat([1, 0], decisions.size), np.append(target, 1 - target)
    )
    return float(fit.coef_[0, 0]), float(fit.intercept_[0])


def widest_margins(kernel: Floats, among_landmarks: Floats, signs: Floats) -> Floats:
    """Return the (landmarks, machines) weights with the least squared hinge loss and norm, in the primal (Chapelle
    2007). All machines take each step together, in a basis in which least squares would need only one."""
    norm = RIDGE * (among_landmarks + 1e-2 * np.eye(len(among_landmarks)))
    norms, basis = eigh(norm, norm + (wide := kernel.astype(float)).T @ wide)
    mapped = kernel @ basis.astype(np.float32)

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(norms.size, -1)
        slacks, shrinking = np.maximum(1 - signs * (mapped @ weights.astype(np.float32)), 0), norms[:, None] * weights
        loss = np.square(slacks).sum(dtype=float) + np.vdot(shrinking, weights)
        return loss / 2, (shrinking - mapped.T @ (signs * slacks)).ravel()

    found = minimize(objective, (mapped.T @ signs).ravel(), jac=True, method="L-BFGS-B", options={"maxiter": SVM_STEPS})
    return (basis @ found.x.reshape(norms.size, -1)).astype(np.float32)


def update_support_vectors(corpus: Corpus, counts: Counts, tying: np.ndarray, _: Arrays) -> Arrays:
    """One machine for each unit against the rest, with a radial kernel approximated on landmarks (Nystroem).
    Every fifth example is held out for the sigmoids."""
    arrays, labels, size = normalisation(corpus.features), aligned_units(corpus, counts, tying), tying.max() + 1
    inputs, frames = labelled(corpus, labels, lambda features: in_context(arrays, features), SVM_FRAMES)
    rng, labels = np.random.default_rng(0), labels[frames]
    held = (rng.permutation(corpus.bounds.size) % HELD_OUT == 0)[np.searchsorted(corpus.bounds, frames, "right")]
    held &= np.isin(labels, labels[~held])
    landmarks = inputs[rng.permutation(labels.size)[: min(LANDMARKS, labels.size // FRAMES_PER_LANDMARK + 1)]]
    kernel, classes = radial(landmarks, inputs), np.unique(labels)
    signs = np.where(labels[~held, None] == classes, 1, -1).astype(np.float32)
    weights = widest_margins(kernel[~held], radial(landmarks, landmarks), signs)
    weights, biases = last_layer(weights, np.zeros(classes.size), classes, size)
    judged = held if held.any() else ~held
    decisions = kernel[judged] @ weights + biases
    for unit in np.unique(labels[judged]):
        slope, offset = platt(decisions[:, unit], labels[judged] == unit)
        weights[:, unit], biases[unit] = slope * weights[:, unit], slope * biases[unit] + offset
    found = {"landmarks": landmarks, "weights_0": weights, "biases_0": biases}
    return arrays | found | {"priors": priors(labels, size)}
