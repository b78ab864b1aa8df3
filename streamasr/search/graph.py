"""The search graph: any HMM topology, as flat arrays."""

from collections.abc import Iterable, Mapping
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np

NONE = -1
ARC = np.dtype([("target", "i4"), ("unit", "i4"), ("label", "i4"), ("weight", "f4")])
STATE = np.dtype(
    [("first", "i4"), ("last", "i4"), ("first_null", "i4"), ("last_null", "i4"), ("depth", "i4"), ("final", "f4")]
)


class Graph(NamedTuple):
    """Paths start in state 0. An arc writes its label, if it has one, unless it returns to the state it left.

    A state's arcs[first:last] each take a frame and score a unit; its arcs[first_null:last_null] take none.
    States may share a range. Null arcs lead to states of greater depth, and `depths` are those they leave.
    """

    states: np.ndarray
    arcs: np.ndarray
    depths: int


class Arc(NamedTuple):
    source: int
    target: int
    unit: int = NONE
    label: int = NONE
    weight: float = 0.0


def compile_graph(arcs: Iterable[Arc], finals: Mapping[int, float]) -> Graph:
    """Lay out arcs given in any order. Null arcs may form no cycle."""
    ordered = sorted(arcs, key=lambda arc: (arc.source, arc.unit == NONE))
    states = np.zeros(1 + max(0, *finals, *(max(arc.source, arc.target) for arc in ordered)), STATE)
    keys = [2 * arc.source + (arc.unit == NONE) for arc in ordered]
    bounds = np.searchsorted(keys, np.arange(2 * states.size + 1))
    states["first"], states["last"] = bounds[:-1:2], bounds[1::2]
    states["first_null"], states["last_null"] = bounds[1::2], bounds[2::2]
    states["final"] = [finals.get(state, -np.inf) for state in range(states.size)]
    sources: dict[int, list[int]] = {}
    for arc in ordered:
        if arc.unit == NONE:
            sources.setdefault(arc.target, []).append(arc.source)
    for state in TopologicalSorter(sources).static_order():
        states["depth"][state] = 1 + max(states["depth"][sources.get(state, [])], default=-1)
    return Graph(states, np.array([arc[1:] for arc in ordered], ARC), int(states["depth"].max()))


def ctc_graph(units: int, blank: int) -> Graph:
    """CTC over an open vocabulary: a state for each unit, all sharing one arc to each. Labels are units."""
    order = np.roll(np.arange(units), -blank)
    arcs = np.zeros(units, ARC)
    arcs["target"], arcs["unit"], arcs["label"] = (np.arange(units), order, np.where(order == blank, NONE, order))
    states = np.zeros(units, STATE)
    states["last"] = units
    return Graph(states, arcs, 0)
