"""Templates that are kept as band energies, so that they can be compared with speech under the same noise mask
(Klatt 1976)."""

import numpy as np

from streamasr.features.cepstra import Recipe, cepstra
from streamasr.features.dynamics import shifted, slope
from streamasr.units import Floats

SLOPE_WEIGHT = 5.0


def masked(recipe: Recipe, bands: Floats, mask: Floats | float = 0.0) -> Floats:
    """Return cepstra and their slopes. Each is the mean of three frames, for single ones differ much by chance."""
    found = cepstra(recipe, np.add(np.maximum(bands, 0), mask, dtype=np.float32))
    smooth = np.divide(shifted(found, -1) + found + shifted(found, 1), 3, dtype=np.float32)
    return np.hstack([smooth, np.float32(SLOPE_WEIGHT) * slope(smooth)])


def check_templates(frames: Floats, bounds: np.ndarray, owners: np.ndarray, shape: tuple[int, int]) -> None:
    """shape: how many phrases own them, and the width of a frame."""
    if not (
        bounds.shape == (owners.size + 1,)
        and frames.shape == (bounds[-1], shape[1])
        and bounds[0] == 0 < np.diff(bounds).min()
        and set(owners.tolist()) == set(range(shape[0]))
    ):
        raise ValueError("its templates do not fit together")
