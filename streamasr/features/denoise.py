"""Noise suppression on band energies: the asymmetric filtering and temporal masking of Kim and Stern's
power-normalised cepstra, with the constants that CMU Sphinx's models are trained with."""

import numpy as np

from streamasr.jit import jit
from streamasr.units import Floats

SMOOTHING, RISE, FALL = 0.7, 0.995, 0.5
DECAY, MASKED = 0.85, 0.2
MAX_GAIN, NEIGHBOURS = 20.0, 4


@jit()
def sunk(envelope: float, value: float) -> float:
    """Move a lower envelope towards `value`: quickly down, slowly up."""
    return value + (RISE if value >= envelope else FALL) * (envelope - value)


@jit(nogil=True)
def suppress_noise(state: np.ndarray, energies: Floats) -> None:
    """Scale the (frames, bands) `energies` in place. state: (4, bands), zeros at first."""
    power, noise, floor, peak = state[0], state[1], state[2], state[3]
    gains = np.empty(power.size)
    for frame in energies:
        if not power.any():
            for band in range(frame.size):
                power[band], noise[band], floor[band] = frame[band], frame[band] / MAX_GAIN, frame[band] / MAX_GAIN
        for band in range(frame.size):
            power[band] = frame[band] + SMOOTHING * (power[band] - frame[band])
            noise[band] = sunk(noise[band], power[band])
            signal = max(1.0, power[band] - noise[band])
            floor[band], decayed = sunk(floor[band], signal), DECAY * peak[band]
            peak[band] = max(signal, decayed)
            audible = max(floor[band], MASKED * decayed if signal < DECAY * decayed else signal)
            gains[band] = max(1 / MAX_GAIN, audible / max(power[band], audible / MAX_GAIN))
        for band in range(frame.size):
            frame[band] *= gains[max(0, band - NEIGHBOURS) : band + NEIGHBOURS + 1].mean()
