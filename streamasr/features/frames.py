"""Overlapping frames of a stream of samples, and their spectra."""

import numpy as np

from streamasr.units import RATE, Floats

HOP = 160


class Framer:
    """Frame n is centred on sample n * HOP, however the audio is cut into blocks."""

    def __init__(self, window: int, preemphasis: float) -> None:
        self._window, self._preemphasis = window, preemphasis
        self.restart()

    def restart(self) -> None:
        self._pending: Floats = np.zeros(self._window // 2 + 1, np.float32)

    def push(self, audio: Floats) -> Floats:
        """Return the (frames, window) pre-emphasised samples that `audio` completes."""
        signal = np.concatenate([self._pending, audio])
        emphasised = signal[1:] - self._preemphasis * signal[:-1]
        starts = np.arange(0, emphasised.size - self._window + 1, HOP)
        self._pending = signal[starts.size * HOP :]
        return emphasised[starts[:, None] + np.arange(self._window)]


def product(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """einsum stays clear of BLAS, whose idle threads would spin against the encoder's."""
    return np.einsum("fk,kb->fb", rows, matrix)


def power_spectrum(frames: np.ndarray, size: int) -> np.ndarray:
    spectrum = np.fft.rfft(frames, size)
    return spectrum.real**2 + spectrum.imag**2


def triangles(edges: np.ndarray, fft_size: int) -> Floats:
    """Return (bins, bands) filters of equal area, each over three successive `edges`, in Hz."""
    bins = np.fft.rfftfreq(fft_size, 1 / RATE)
    filters = [np.interp(bins, edges[band : band + 3], [0, 1, 0]) for band in range(edges.size - 2)]
    return (np.transpose(filters) * 2 / (edges[2:] - edges[:-2])).astype(np.float32)
