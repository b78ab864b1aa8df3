"""How features change: each function takes (frames, count) and repeats the first and last frame as needed."""

import numpy as np

from streamasr.units import Floats


def shifted(frames: Floats, by: int) -> Floats:
    return frames.take(np.arange(len(frames)) + by, axis=0, mode="clip")


def difference(frames: Floats, reach: int, centre: int = 0) -> Floats:
    return shifted(frames, centre + reach) - shifted(frames, centre - reach)


def sphinx_deltas(cepstra: Floats) -> Floats:
    """Sphinx's 1s_c_d_dd: the cepstra, and their first and second differences."""
    return np.hstack([cepstra, difference(cepstra, 2), difference(cepstra, 2, 1) - difference(cepstra, 2, -1)])


def sphinx_four_streams(cepstra: Floats) -> Floats:
    """Sphinx's s2_4x: cepstra, short and long differences, the energy with its differences, second differences."""
    plain, first, second = np.hsplit(sphinx_deltas(cepstra), 3)
    energy = [part[:, :1] for part in (plain, first, second)]
    return np.hstack([plain[:, 1:], first[:, 1:], difference(cepstra, 4)[:, 1:], *energy, second[:, 1:]])


def slope(frames: Floats) -> Floats:
    return (difference(frames, 1) + 2 * difference(frames, 2)) / 10


def with_deltas(cepstra: Floats) -> Floats:
    """The cepstra, their regression slopes over five frames, and the slopes of those."""
    return np.hstack([cepstra, first := slope(cepstra), slope(first)])


def halved(frames: np.ndarray) -> np.ndarray:
    """Return every second frame, smoothed by its neighbours. Single frames differ much by chance, and a match with
    templates then takes a quarter of the time."""
    return (shifted(frames, -1) + 2 * frames + shifted(frames, 1))[::2] / 4


def stacked(frames: Floats, reach: int, step: int = 1) -> Floats:
    return np.hstack([shifted(frames, by) for by in range(-reach, reach + 1, step)])
