"""Streaming log-mel energies, as NeMo's models were trained with."""

from functools import cache

import numpy as np

from streamasr.features.frames import Framer, power_spectrum, product, triangles
from streamasr.units import RATE, Floats

WINDOW, FFT_SIZE, PREEMPHASIS = 400, 512, 0.97
FLOOR = 2.0**-24
HANN = np.hanning(WINDOW).astype(np.float32)


@cache
def mel_filters(bands: int) -> Floats:
    """Return (bins, bands) triangles of equal area on Slaney's scale: linear to 1 kHz (15 mel), then log."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / log_step, bands + 2)
    return triangles(np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * log_step)), FFT_SIZE)


class LogMel:
    def __init__(self, bands: int, floor: float = FLOOR) -> None:
        self._filters, self._framer = mel_filters(bands), Framer(WINDOW, PREEMPHASIS)
        self._floor = floor

    def push(self, audio: Floats) -> Floats:
        """Return the (frames, bands) energies that `audio` completes."""
        power = power_spectrum(self._framer.push(audio) * HANN, FFT_SIZE)
        return np.log(product(power, self._filters) + self._floor)
