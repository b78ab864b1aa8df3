"""The search graph: any HMM topology, as flat arrays."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np

NONE = -1
INSIDE, BOUNDARY, WORD_START, SILENCE = range(4)
"""The groups of states, each of which may have its own beam."""
ARC = np.dtype([("target", "i4"), ("unit", "i4"), ("label", "i4"), ("weight", "f4"), ("scope", "i4")])
STATE = np.dtype(
    [("first", "i4"), ("last", "i4"), ("last_null", "i4"), ("depth", "i2"), ("group", "i2"), ("final", "f4")]
)


class Graph(NamedTuple):
    """Paths start in state 0. An arc writes its label, if it has one, unless it returns to the state it left.

    A state's arcs[first:last] each take a frame and score a unit; its arcs[last:last_null] take none.
    If arcs are `shared`, every state has all of them. Null arcs lead to states of greater depth,
    and `depths` are those they leave. In a lexical tree, an arc's `scope` names the words that can still follow it,
    for the language's look-ahead.
    """

    states: np.ndarray
    arcs: np.ndarray
    depths: int
    shared: bool = False


class Arc(NamedTuple):
    source: int
    target: int
    unit: int = NONE
    label: int = NONE
    weight: float = 0.0
    scope: int = NONE


def compile_graph(arcs: Iterable[Arc], finals: Mapping[int, float], groups: Sequence[int] = ()) -> Graph:
    """Lay out arcs given in any order. Null arcs may form no cycle. groups: each state's, if not all are INSIDE."""
    rows = np.fromiter(arcs, [("source", "i4"), *ARC.descr])
    keys = 2 * rows["source"] + (rows["unit"] == NONE)
    order = np.argsort(keys, kind="stable")
    states = np.zeros(1 + max(0, *finals, len(groups) - 1, rows["source"].max(), rows["target"].max()), STATE)
    bounds = np.searchsorted(keys[order], np.arange(2 * states.size + 1))
    states["first"], states["last"], states["last_null"] = bounds[:-1:2], bounds[1::2], bounds[2::2]
    states["group"][: len(groups)], states["final"] = groups, -np.inf
    states["final"][list(finals)] = list(finals.values())
    sources: dict[int, list[int]] = {}
    for source, target in rows[["source", "target"]][rows["unit"] == NONE].tolist():
        sources.setdefault(target, []).append(source)
    for state in filter(sources.__contains__, TopologicalSorter(sources).static_order()):
        states["depth"][state] = 1 + states["depth"][sources[state]].max()
    return Graph(states, rows[list(ARC.names or ())][order].astype(ARC), int(states["depth"].max()))


def ctc_graph(spellings: Sequence[str], blank: int) -> Graph:
    """CTC over an open vocabulary: a state for each unit, all sharing one arc to each. Labels are units."""
    units = len(spellings)
    order = np.roll(np.arange(units), -blank)
    arcs = np.zeros(units, ARC)
    arcs["target"], arcs["unit"], arcs["label"] = (np.arange(units), order, np.where(order == blank, NONE, order))
    arcs["scope"] = NONE
    states = np.zeros(units, STATE)
    states["last"] = states["last_null"] = units
    states["group"] = [BOUNDARY if spellings[unit].startswith(" ") else INSIDE for unit in order.tolist()]
    states["group"][0] = SILENCE
    return Graph(states, arcs, 0, shared=True)
