"""Streaming log-mel energies. The defaults are those that NeMo's models were trained with."""

from functools import cache

import numpy as np

from streamasr.units import RATE, Floats

HOP = 160
WINDOW = 400
FLOOR = 2.0**-24
HANN = np.hanning(WINDOW).astype(np.float32)


@cache
def mel_filters(bands: int, fft_size: int) -> Floats:
    """Return (bins, bands) triangles of equal area on Slaney's scale: linear to 1 kHz (15 mel), then log."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / log_step, bands + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * log_step))
    bins = np.fft.rfftfreq(fft_size, 1 / RATE)
    triangles = [np.interp(bins, edges[band : band + 3], [0, 1, 0]) for band in range(bands)]
    return (np.transpose(triangles) * 2 / (edges[2:] - edges[:-2])).astype(np.float32)


class LogMel:
    """Frame n is centred on sample n * HOP, however the audio is cut into blocks."""

    def __init__(self, bands: int, floor: float = FLOOR, fft_size: int = 512, preemphasis: float = 0.97) -> None:
        self._filters = mel_filters(bands, fft_size)
        self._floor, self._fft_size, self._preemphasis = floor, fft_size, preemphasis
        self._pending: Floats = np.zeros(WINDOW // 2 + 1, np.float32)

    def push(self, audio: Floats) -> Floats:
        """Return the (frames, bands) energies that `audio` completes."""
        signal = np.concatenate([self._pending, audio])
        emphasised = signal[1:] - self._preemphasis * signal[:-1]
        starts = np.arange(0, emphasised.size - WINDOW + 1, HOP)
        self._pending = signal[starts.size * HOP :]
        spectrum = np.fft.rfft(emphasised[starts[:, None] + np.arange(WINDOW)] * HANN, self._fft_size)
        power = spectrum.real**2 + spectrum.imag**2
        # einsum stays clear of BLAS, whose idle threads would spin against the encoder's.
        return np.log(np.einsum("fk,kb->fb", power, self._filters) + self._floor)
