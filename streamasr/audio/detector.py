"""Speech detection: a small recurrent network on log-mel frames, fitted by tools/train_detector.py."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from streamasr.features.frames import HOP
from streamasr.features.logmel import LogMel
from streamasr.jit import jit
from streamasr.units import Floats

WEIGHTS = Path(__file__).with_suffix(".safetensors")
BANDS = 40
FLOOR = 1e-10
STEP = 2 * HOP
"""Samples for each decision."""


class Network(NamedTuple):
    """A ReLU layer, a GRU with PyTorch's order of gates, and a logistic output. Each matrix ends in its bias."""

    embed: Floats
    from_input: Floats
    from_state: Floats
    decide: Floats


@cache
def network() -> Network:
    return Network(**load_file(WEIGHTS))


@jit(fastmath=True)
def affine(layer: Floats, x: Floats) -> Floats:
    y = layer[:, -1].copy()
    for row in range(y.size):
        total = np.float32(0)
        for column in range(x.size):
            total += layer[row, column] * x[column]
        y[row] += total
    return y


@jit()
def logistic(x: float) -> float:
    return 1 / (1 + np.exp(-x))


@jit(nogil=True)
def run(net: Network, state: Floats, steps: Floats) -> Floats:
    """Return each step's probability of speech, and move `state` on. steps: (steps, 2 * BANDS)."""
    size = state.size
    speech = np.empty(len(steps), np.float32)
    for step in range(len(steps)):
        heard = affine(net.from_input, np.maximum(affine(net.embed, steps[step]), np.float32(0)))
        recalled = affine(net.from_state, state)
        for cell in range(size):
            reset = logistic(heard[cell] + recalled[cell])
            keep = logistic(heard[size + cell] + recalled[size + cell])
            fresh = np.tanh(heard[2 * size + cell] + reset * recalled[2 * size + cell])
            state[cell] = fresh + keep * (state[cell] - fresh)
        speech[step] = logistic(affine(net.decide, state)[0])
    return speech


class Detector:
    def __init__(self) -> None:
        self._mel = LogMel(BANDS, FLOOR)
        self._mel.push(np.zeros(HOP, np.float32))  # Primed, it gives exactly two frames a step.
        self._state = np.zeros(len(network().embed), np.float32)

    def push(self, audio: Floats) -> Floats:
        """Return the probability of speech in each STEP of `audio`, which holds whole steps."""
        return run(network(), self._state, self._mel.push(audio).reshape(-1, 2 * BANDS))
