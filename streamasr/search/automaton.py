"""Deterministic weighted automata with back-off: one form for lexical trees, grammars, n-grams and hotwords."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamasr.search.compiled import inlined
from streamasr.search.graph import NONE

EDGE = np.dtype([("symbol", "i4"), ("target", "i4"), ("weight", "f4"), ("output", "i4")])
NODE = np.dtype([("first", "i4"), ("last", "i4"), ("fallback", "i4"), ("weight", "f4")])


class Automaton(NamedTuple):
    """Starts in node 0. A node's edges[first:last] are sorted by symbol.

    On any other symbol a node pays its weight and tries its fallback. One that falls back on itself
    takes that symbol and stays; one with no fallback refuses it.
    """

    nodes: np.ndarray
    edges: np.ndarray


EdgeRow = tuple[int, int, int, float, int]
"""An edge's source, symbol, target, weight and output."""


def compile_automaton(edges: Sequence[EdgeRow], fallbacks: Sequence[tuple[int, float]]) -> Automaton:
    """Lay out edges given in any order. fallbacks: each node's, with its weight."""
    rows = np.array(edges, [("source", "i4"), *EDGE.descr])
    rows = rows[np.lexsort([rows["symbol"], rows["source"]])]
    bounds = np.searchsorted(rows["source"], np.arange(len(fallbacks) + 1))
    nodes = np.zeros(len(fallbacks), NODE)
    nodes["first"], nodes["last"] = bounds[:-1], bounds[1:]
    nodes["fallback"], nodes["weight"] = np.transpose(fallbacks)
    return Automaton(nodes, rows[["symbol", "target", "weight", "output"]].astype(EDGE))


ANYTHING = compile_automaton([], [(0, 0.0)])


@inlined
def seek(edges: np.ndarray, low: int, high: int, symbol: int) -> int:
    """Return the index of the first of edges[low:high] whose symbol is not below `symbol`."""
    while low < high:
        middle = (low + high) >> 1
        if edges[np.uint64(middle)].symbol < symbol:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def follow(nodes: np.ndarray, edges: np.ndarray, at: int, symbol: int) -> tuple[int, float, int]:
    """Return the next node, the weight and the output for `symbol`. A refusal weighs minus infinity."""
    weight = 0.0
    while True:
        node = nodes[at]
        low = seek(edges, node.first, node.last, symbol)
        if low < node.last and edges[low].symbol == symbol:
            return edges[low].target, weight + edges[low].weight, edges[low].output
        if node.fallback == NONE:
            return at, -np.inf, NONE
        weight += node.weight
        if node.fallback == at:
            return at, weight, NONE
        at = node.fallback
