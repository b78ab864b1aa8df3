"""Templates that are kept as band energies, so that they can be compared with speech under the same noise mask
(Klatt 1976)."""

import numpy as np

from streamasr.features.background import Speech
from streamasr.features.cepstra import Recipe, cosines
from streamasr.features.dynamics import halved
from streamasr.features.frames import product
from streamasr.models.trained.warp import Templates
from streamasr.units import Floats


def spectrum_of(speech: Speech) -> Floats:
    """Return its bands at half the frame rate, between two silent frames. Those also keep templates that are stored
    end to end out of each other's slopes."""
    return np.pad(halved(speech.bands), ((1, 1), (0, 0)))


def masked(recipe: Recipe, bands: Floats, mask: Floats | float = 0.0) -> Floats:
    """Return each frame's cepstra, and how they change from the frame before to the one after. It is quickest on
    bands that are stored column by column."""
    hidden = np.add(bands, mask + recipe.floor, dtype=np.float32)
    cepstra, slopes = found = np.empty((2, recipe.count, len(bands)), np.float32)
    cepstra[:] = product(cosines(recipe).T, np.log(hidden, out=hidden).T)
    np.subtract(cepstra[:, 2:], cepstra[:, :-2], out=slopes[:, 1:-1])
    slopes[:, [0, -1]] = cepstra[:, [1, -1]] - cepstra[:, [0, -2]]
    return found.reshape(-1, len(bands)).T


def under_one_mask(recipe: Recipe, spectra: Templates, speech: Speech) -> tuple[Templates, Floats]:
    """Return the features of templates that hold band energies, and those of the speech."""
    taught, heard = (masked(recipe, bands, speech.mask) for bands in (spectra.features.T, spectrum_of(speech)))
    return spectra._replace(features=np.ascontiguousarray(taught.T)), np.ascontiguousarray(heard)


def check_energies(spectra: Floats) -> None:
    if len(spectra) < 2 or spectra.min() < 0:
        raise ValueError("its templates are not band energies")


def check_templates(frames: Floats, bounds: np.ndarray, owners: np.ndarray, shape: tuple[int, int]) -> None:
    """shape: how many phrases own them, and the width of a frame."""
    if not (
        bounds.shape == (owners.size + 1,)
        and frames.shape == (bounds[-1], shape[1])
        and bounds[0] == 0 < np.diff(bounds).min()
        and set(owners.tolist()) == set(range(shape[0]))
    ):
        raise ValueError("its templates do not fit together")
