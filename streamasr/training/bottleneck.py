"""Trains the network whose last hidden layer gives the continuous-state HMM its features."""

from collections.abc import Sequence

import numpy as np
from scipy.fft import dct
from sklearn.neural_network import MLPClassifier

from streamasr.models.trained.file import Arrays, Header
from streamasr.models.trained.trajectory import REACH, bottleneck, network_input
from streamasr.training.baum_welch import Corpus
from streamasr.training.classifiers import BATCH, for_a_fixed_time, labelled
from streamasr.training.hmms import cepstra_of
from streamasr.training.updates import normalisation
from streamasr.units import Floats

WIDTH, MOST_FRAMES = 9, 600_000
CEPSTRA, MODULATIONS, INPUT_NOISE = 16, 6, 0.3
"""The network hears so many cosines across the bands and across its frames. Finer detail tells of the speaker."""
STAGES = (2e-3, 10_000), (2e-4, 2500)
"""Each one's learning rate and number of updates."""
MOST_EPOCHS, DECAY, AWAKE = 12, 0.1, 2.0
"""A rectifier that starts below zero may never learn, and the bottleneck has none to spare: they start AWAKE."""
VOICES, WARPS, WOBBLE = 3, (0.3, 1.0, 1.2, 1.0), 0.3
"""From the lowest band to the highest, how many bands another voice's formants may be away."""


def in_another_voice(bands: Floats, rng: np.random.Generator) -> Floats:
    """Vocal tract length perturbation (Jaitly and Hinton 2013), which leaves each frame's state as it was."""
    numbers, shifts = np.arange(bands.shape[1]), rng.normal(rng.uniform(-1, 1) * np.array(WARPS), WOBBLE)
    places = numbers + np.interp(numbers, np.linspace(0, numbers[-1], shifts.size), shifts)
    return bands @ np.maximum(0, 1 - abs(numbers[:, None] - places.clip(0, numbers[-1]))).astype(np.float32)


def fit_layers(inputs: Floats, labels: np.ndarray, hidden: tuple[int, ...]) -> Arrays:
    """Return the layers up to the bottleneck. With only the softmax after it, straight planes part its classes."""
    network = MLPClassifier((*hidden, WIDTH), alpha=DECAY, max_iter=1, warm_start=True, random_state=0)
    with for_a_fixed_time():
        one_of_each = np.unique(labels, return_index=True)[1]
        network.fit(inputs[one_of_each], labels[one_of_each]).intercepts_[-2] += AWAKE
        for rate, updates in STAGES:
            epochs = np.clip(round(updates * BATCH / labels.size), 1, MOST_EPOCHS)
            network.set_params(learning_rate_init=rate, max_iter=epochs, batch_size=min(BATCH, labels.size))
            network.fit(inputs, labels)
    parts = ("weights", network.coefs_), ("biases", network.intercepts_)
    return {f"{name}_{layer}": array for name, part in parts for layer, array in enumerate(part[:-1])}


def decorrelating(features: Floats, states: np.ndarray) -> Floats:
    """Tracks are modelled feature by feature. Return the matrix after which, within states, the features are
    uncorrelated and of unit variance, and those of the states' means uncorrelated too."""
    states = np.unique(states, return_inverse=True)[1]
    means = np.transpose([np.bincount(states, column) / np.bincount(states) for column in features.T])[states]
    values, vectors = np.linalg.eigh(np.cov((features - means).T))
    whitening = vectors / np.sqrt(values + 1e-6)
    return (whitening @ np.linalg.eigh(np.cov((means @ whitening).T))[1][:, ::-1]).astype(np.float32)


def fit_bottleneck(
    header: Header, bands: Sequence[Floats], states: np.ndarray, hidden: tuple[int, ...]
) -> tuple[Arrays, Floats]:
    """Return the network and every frame's features. bands: each example's energies. states: each frame's.
    Sentences are for any speaker, so they are heard in several voices."""
    rng, voices = np.random.default_rng(0), VOICES if header.centred else 1
    heard = [in_another_voice(one, rng) if voice else one for voice in range(voices) for one in bands]
    cepstra = np.concatenate([cepstra_of(header.recipe, header.centred, one) for one in heard])
    corpus, labels = Corpus(cepstra, np.cumsum([0, *map(len, heard)]), []), np.tile(states, voices)
    network = normalisation(cepstra)
    network["spread"] = np.sqrt(network["spread"] * network["spread"].mean())  # High cepstra are mostly noise.
    over_time = dct(np.eye(2 * REACH + 1), norm="ortho")[:, :MODULATIONS]
    smoothing = np.kron(over_time, np.eye(cepstra.shape[1], CEPSTRA)).astype(np.float32)
    inputs, frames = labelled(corpus, labels, lambda one: network_input(network, one) @ smoothing, MOST_FRAMES)
    spreads = inputs.std(axis=0).reshape(MODULATIONS, -1).mean(axis=1).repeat(CEPSTRA)
    inputs /= spreads
    inputs += INPUT_NOISE * rng.standard_normal(inputs.shape, np.float32)
    network |= fit_layers(inputs, labels[frames], hidden)
    network["weights_0"] = smoothing / spreads @ network["weights_0"]
    features = np.concatenate([bottleneck(network, one) for one in corpus.each()[: len(bands)]])
    turn, centre, last = decorrelating(features, states), features.mean(axis=0), len(hidden)
    network[f"weights_{last}"] = network[f"weights_{last}"] @ turn
    network[f"biases_{last}"] = (network[f"biases_{last}"] - centre) @ turn
    return network, (features - centre) @ turn
