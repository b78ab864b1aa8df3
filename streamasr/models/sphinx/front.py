"""Reads `feat.params`: how a Sphinx model's features are made."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from streamasr.binary import reading
from streamasr.features.cepstra import Recipe
from streamasr.features.dynamics import sphinx_deltas, sphinx_four_streams
from streamasr.features.frames import product
from streamasr.models.sphinx.parameters import read_cube
from streamasr.units import RATE, Floats

REACH = 4
LAYOUTS = {"1s_c_d_dd": sphinx_deltas, "s2_4x": sphinx_four_streams}
NAMES = {"alpha": "preemphasis", "nfilt": "bands", "lowerf": "low", "upperf": "high", "ncep": "count"}
FIXED = {"frate": "100", "agc": "none", "doublebw": "false", "unit_area": "true"}


class Front(NamedTuple):
    """`vectors` turns cepstra, once they are `centred` and `scaled`, into what the Gaussians model.
    If `plain`, that is just the cepstra and their two differences."""

    recipe: Recipe
    centred: bool
    scaled: bool
    vectors: Callable[[Floats], Floats]
    plain: bool


def columns(specification: str) -> list[int]:
    """Return the features that streams such as 0-12/13,15-25 take, in order."""
    spans = [span.split("-") for span in specification.replace("/", ",").split(",")]
    return [column for span in spans for column in range(int(span[0]), min(1000, int(span[-1])) + 1)]


def read_front(folder: Path) -> Front:
    """Audio stays at 16 kHz. For a model of a lower rate that changes only the tilt of the pre-emphasis and the
    level, both of which the mean takes away."""
    with reading(folder / "feat.params", "Sphinx feature file") as cursor:
        fields = [{"yes": "true", "no": "false"}.get(field, field) for field in cursor.data.decode().split()]
        given = dict(zip([key.lstrip("-") for key in fields[::2]], fields[1::2], strict=True))
        for key, value in FIXED.items():
            if given.get(key, value) != value:
                raise ValueError(f"-{key} can only be {value}")
        if (layout := LAYOUTS.get(given.get("feat", "1s_c_d_dd"))) is None:
            raise ValueError(f"-feat can only be {' or '.join(LAYOUTS)}")
        window = round(float(given.get("wlen", 0.025625)) * RATE)
        size = int(given.get("nfft", 0)) * RATE // max(1, round(float(given.get("samprate", RATE))))
        sizes = {"window": window, "fft_size": size or 1 << (window - 1).bit_length()}
        recipe = msgspec.convert({NAMES.get(key, key): given[key] for key in given} | sizes, Recipe, strict=False)
        chosen = columns(given["svspec"]) if "svspec" in given else slice(None)
        rotation = read_cube(path)[0].T if (path := folder / "feature_transform").exists() else None

        def vectors(cepstra: Floats) -> Floats:
            return (layout(cepstra) if rotation is None else product(layout(cepstra), rotation))[:, chosen]

        probe = np.arange(REACH * recipe.count, dtype=np.float32).reshape(REACH, -1) ** 2
        plain = np.array_equal(vectors(probe), sphinx_deltas(probe))
    return Front(recipe, given.get("cmn") != "none", given.get("varnorm") == "true", vectors, plain)
