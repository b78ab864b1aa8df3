"""Spares a match with templates when the frames have not changed. An utterance is read several times for each pass."""

from collections.abc import Callable

import numpy as np

from streamasr.units import Floats


def remembering[*A, R](compute: Callable[[Floats, *A], R]) -> Callable[[Floats, *A], R]:
    """Return `compute`, which now keeps its last result."""
    last: list[tuple[Floats, tuple[*A], R]] = []

    def remembered(frames: Floats, *others: *A) -> R:
        if not (last and last[0][1] == others and np.array_equal(last[0][0], frames)):
            last[:] = [(frames, others, compute(frames, *others))]
        return last[0][2]

    return remembered
