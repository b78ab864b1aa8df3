"""The two small networks that a transducer's search runs: the predictor, an LSTM over labels, and the joint."""

from typing import NamedTuple

import numpy as np

from streamasr.nn.attention import BFloat16s, from_bfloat16
from streamasr.nn.kernel import kernel
from streamasr.nn.layers import ONE, exponentiate, gated
from streamasr.nn.products import Linear, linear
from streamasr.nn.reductions import total
from streamasr.units import Floats, Ints


class Transducer(NamedTuple):
    """embeddings: (labels, size). Each of `lstm` takes its input and then its last output, and gives the gates in
    PyTorch's order. `joint` scores the labels, `blank` among them, and then the `durations`, in frames."""

    embeddings: BFloat16s
    lstm: tuple[Linear, ...]
    projection: Linear
    joint: Linear
    durations: Ints
    blank: int


@kernel
def tanh(x: np.float32) -> np.float32:
    return gated(np.float32(2), x + x) - ONE


@kernel
def predict(network: Transducer, labels: Ints, states: Floats) -> None:
    """Move each state on by its label. states: (rows, 2 * layers + 1, size), each layer's output and cell, and then
    the prediction."""
    rows, _, size = states.shape
    x, both = from_bfloat16(network.embeddings[labels]), np.empty((rows, 2 * size), np.float32)
    for layer in range(len(network.lstm)):
        for row in range(rows):
            for at in range(size):
                both[row, at], both[row, size + at] = x[row, at], states[row, 2 * layer, at]
        gates = linear(both, network.lstm[layer]).reshape(rows, 4, size)
        for row in range(rows):
            outputs, cells = states[row, 2 * layer], states[row, 2 * layer + 1]
            for at in range(size):
                cells[at] = gated(cells[at], gates[row, 1, at]) + gated(tanh(gates[row, 2, at]), gates[row, 0, at])
                outputs[at] = x[row, at] = gated(tanh(cells[at]), gates[row, 3, at])
    predictions = linear(x, network.projection)
    for row in range(rows):
        for at in range(size):
            states[row, -1, at] = predictions[row, at]


@kernel
def log_softmax(logits: Floats) -> None:
    odds = logits.copy()
    shift = exponentiate(odds) + np.float32(np.log(total(odds)))
    for at in range(logits.size):
        logits[at] -= shift


@kernel
def join(network: Transducer, frame: Floats, states: Floats) -> Floats:
    """Return (rows, labels + durations) log probabilities, of the labels and of the durations apart."""
    hidden, labels = np.empty((len(states), frame.size), np.float32), len(network.embeddings)
    for row in range(len(states)):
        for at in range(frame.size):
            hidden[row, at] = max(frame[at] + states[row, -1, at], np.float32(0))
    scores = linear(hidden, network.joint)
    for row in range(len(scores)):
        log_softmax(scores[row, :labels])
        log_softmax(scores[row, labels:])
    return scores
