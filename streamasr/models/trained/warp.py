"""Symmetric dynamic programming between a spoken word and templates (Sakoe and Chiba 1978)."""

from typing import NamedTuple

import numpy as np

from streamasr.jit import jit
from streamasr.search.compiled import inner
from streamasr.units import Floats, Ints

FAR = np.float32(1e30)


class Templates(NamedTuple):
    """Template n is features[:, bounds[n]:bounds[n + 1]].

    A local distance up to `tolerance` costs nothing, and one beyond `limit` no more than that. With these
    set, the result divided by their difference is one minus the fuzzy match's membership.
    slope_limited: after each step along either side, take a diagonal one (P = 1).
    """

    features: Floats
    bounds: Ints
    tolerance: float = 0.0
    limit: float = float(FAR)
    slope_limited: bool = False


@jit(nogil=True, fastmath=True, _nrt=False)
def local_costs(templates: Templates, span: tuple[int, int], frame: Floats, slack: Floats, costs: Floats) -> None:
    costs[:] = 0
    for feature in range(frame.size):
        value, widening, row = frame[feature], slack[feature], templates.features[feature, span[0] : span[1]]
        for at in range(costs.size):
            apart = max(np.float32(0), abs(value - row[at]) + widening)
            costs[at] += apart * apart
    tolerance, limit = np.float32(templates.tolerance), np.float32(templates.limit)
    for at in range(costs.size):
        costs[at] = min(max(np.sqrt(costs[at]), tolerance), limit) - tolerance


@inner
def extend_row(totals: Floats, costs: Floats, frame: int, span: tuple[int, int], slope_limited: bool) -> None:
    """Fill in one template's row for `frame`. totals: (3, columns) and costs: (2, columns), used in rotation."""
    now, before, earlier = totals[frame % 3], totals[(frame - 1) % 3], totals[(frame - 2) % 3]
    cost, last_cost, (first, end) = costs[frame % 2], costs[1 - frame % 2], span
    now[first] = 2 * cost[first] if frame == 0 else FAR if slope_limited else before[first] + cost[first]
    if slope_limited:
        for at in range(first + 1, end):
            wide = before[at - 2] + 2 * cost[at - 1] if at > first + 1 else FAR
            now[at] = min(wide, before[at - 1] + cost[at], earlier[at - 1] + 2 * last_cost[at]) + cost[at]
    else:
        total, here, above, row = now[first], cost[first + 1 : end], before[first:end], now[first + 1 : end]
        for at in range(row.size):
            total = min(total, min(above[at] + here[at], above[at + 1])) + here[at]
            row[at] = total


@jit(nogil=True)
def warp(templates: Templates, frames: Floats, slack: Floats) -> np.ndarray:
    """Return the mean cost on the best path to each template, or infinity if there is none.

    slack: like `frames`, added to each feature's difference. An interval's radius gives the greatest
    distance of anything inside it, and its negative the least.
    """
    bounds, found = templates.bounds, np.empty(templates.bounds.size - 1)
    totals, costs = np.full((3, bounds[-1]), FAR), np.zeros((2, bounds[-1]), np.float32)
    for first in range(0, found.size, 8):  # So few templates stay in the processor's cache.
        last = min(found.size, first + 8)
        span = bounds[first], bounds[last]
        for frame in range(len(frames)):
            local_costs(templates, span, frames[frame], slack[frame], costs[frame % 2, span[0] : span[1]])
            for n in range(first, last):
                extend_row(totals, costs, frame, (bounds[n], bounds[n + 1]), templates.slope_limited)
    for n in range(found.size):
        total = totals[(len(frames) - 1) % 3, bounds[n + 1] - 1]
        found[n] = total / (len(frames) + bounds[n + 1] - bounds[n]) if total < FAR else np.inf
    return found
