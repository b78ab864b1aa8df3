"""Cepstra by linear prediction (Rabiner and Juang 1993)."""

import numpy as np

from streamasr.units import Floats


def predictors(autocorrelation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's coefficients a, for the model G / (1 - sum a_k z^-k), and its G, by Levinson and Durbin."""
    error, found = autocorrelation[:, 0].copy(), np.zeros_like(autocorrelation[:, 1:])
    for order in range(found.shape[1]):
        predicted = (found[:, :order] * autocorrelation[:, order:0:-1]).sum(axis=1)
        reflection = (autocorrelation[:, order + 1] - predicted) / error
        found[:, :order] -= reflection[:, None] * found[:, :order][:, ::-1]
        found[:, order], error = reflection, error * (1 - reflection**2)
    return found, np.sqrt(error)


def cepstrum(coefficients: np.ndarray, gain: np.ndarray) -> np.ndarray:
    cepstra = np.column_stack([np.log(gain), coefficients])
    for n in range(2, cepstra.shape[1]):
        cepstra[:, n] += (np.arange(1, n) / n * cepstra[:, 1:n] * coefficients[:, n - 2 :: -1]).sum(axis=1)
    return cepstra


def lpc_cepstra(power: Floats, count: int) -> Floats:
    """power: (frames, bins). Its last bin is taken for the Nyquist frequency, so a lower band can be modelled alone."""
    return cepstrum(*predictors(np.fft.irfft(power.astype(np.float64))[:, :count])).astype(np.float32)
