"""Spares the work on frames that have not changed. Each pass goes over a short utterance from its start, and the
result is read several times."""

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


def resuming(encode: Callable[[Floats], Floats], reach: int) -> Callable[[Floats], Floats]:
    """Return `encode`, which now keeps its rows while the frames only grow. Each depends on `reach` either way."""
    last: list[tuple[Floats, Floats]] = []

    def resumed(frames: Floats) -> Floats:
        before, rows = last[0] if last else (frames[:0], frames[:0])
        if (kept := len(before) - reach) > reach and np.array_equal(before, frames[: len(before)]):
            rows = np.concatenate([rows[:kept], encode(frames[kept - reach :])[reach:]])
        else:
            rows = encode(frames)
        last[:] = [(frames, rows)]
        return rows

    return resumed
