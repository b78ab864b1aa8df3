"""Streaming cepstral coefficients, from a mel filter bank or by linear prediction. The first is the energy's."""

from functools import cache
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from streamasr.features.denoise import suppress_noise
from streamasr.features.frames import Framer, power_spectrum, product, triangles
from streamasr.features.lpc import lpc_cepstra
from streamasr.units import RATE, Floats

FULL_SCALE = 32768


class Recipe(Struct, frozen=True, kw_only=True):
    """The defaults are CMU Sphinx's. `window` is in samples, `low` and `high` in Hz. `floor` is added to each
    band's energy, in squared 16-bit steps. The transforms differ only in scaling, except for lpc."""

    window: Annotated[int, Meta(ge=160, le=2048)] = 410
    fft_size: Annotated[int, Meta(ge=256, le=4096)] = 512
    preemphasis: Annotated[float, Meta(ge=0, le=1)] = 0.97
    bands: Annotated[int, Meta(ge=1, le=128)] = 40
    low: Annotated[float, Meta(ge=0)] = 133.33334
    high: Annotated[float, Meta(gt=0, le=RATE / 2)] = 6855.4976
    count: Annotated[int, Meta(ge=1, le=128)] = 13
    transform: Literal["legacy", "dct", "htk", "lpc"] = "legacy"
    lifter: Annotated[int, Meta(ge=0, le=1000)] = 0
    floor: Annotated[float, Meta(gt=0, le=1e12)] = 1e-4
    round_filters: bool = True
    remove_dc: bool = False
    remove_noise: bool = False

    def __post_init__(self) -> None:
        if self.window > self.fft_size or self.low >= self.high or not (np.diff(band_edges(self)) > 0).all():
            raise ValueError("the window or the bands do not fit the Fourier transform")


def band_edges(recipe: Recipe) -> np.ndarray:
    edges, step = np.geomspace(700 + recipe.low, 700 + recipe.high, recipe.bands + 2) - 700, RATE / recipe.fft_size
    return np.round(edges / step) * step if recipe.round_filters else edges


@cache
def filter_bank(recipe: Recipe) -> Floats:
    """Return (bins, bands) triangles of equal area."""
    return triangles(band_edges(recipe), recipe.fft_size)


@cache
def cosines(recipe: Recipe) -> Floats:
    """Return the (bands, count) matrix from log energies to liftered cepstra."""
    order, bands = np.arange(recipe.count), recipe.bands
    matrix = np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, order))
    if recipe.transform == "legacy":
        matrix[0] /= 2
    elif recipe.transform == "dct":
        matrix[:, 0] /= np.sqrt(2)
    matrix *= 1 / bands if recipe.transform == "legacy" else np.sqrt(2 / bands)
    lifter = 1 + recipe.lifter // 2 * np.sin(np.pi * order / max(1, recipe.lifter))
    return (matrix * lifter).astype(np.float32)


def energies(recipe: Recipe, frames: Floats) -> Floats:
    """Return the energy in each band of pre-emphasised `frames`; for linear prediction, in each Fourier bin."""
    if recipe.remove_dc:
        frames = frames - frames.mean(axis=1, keepdims=True)
    power = power_spectrum(frames * (np.hamming(recipe.window) * FULL_SCALE).astype(np.float32), recipe.fft_size)
    if recipe.transform == "lpc":
        return power[:, : max(recipe.count, round(recipe.high / RATE * recipe.fft_size)) + 1]
    return product(power, filter_bank(recipe))


def cepstra(recipe: Recipe, bands: Floats) -> Floats:
    floored = bands + np.float32(recipe.floor)
    return (
        lpc_cepstra(floored, recipe.count) if recipe.transform == "lpc" else product(np.log(floored), cosines(recipe))
    )


class Energies:
    """What it has learnt of the noise outlasts `restart`."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self._noise = recipe, np.zeros((4, recipe.bands))
        self.restart()

    def restart(self) -> None:
        self._framer = Framer(self.recipe.window, self.recipe.preemphasis)

    def push(self, audio: Floats) -> Floats:
        """Return a row for each frame that `audio` completes."""
        bands = energies(self.recipe, self._framer.push(audio))
        if self.recipe.remove_noise and self.recipe.transform != "lpc":
            suppress_noise(self._noise, bands)
        return bands


class Cepstra(Energies):
    def push(self, audio: Floats) -> Floats:
        return cepstra(self.recipe, super().push(audio))
