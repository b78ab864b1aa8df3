"""Phones in context as hidden Markov models, and the writing of such models into a search graph."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from math import inf
from typing import NamedTuple

from streamasr.search.graph import INSIDE, NONE, Arc, Graph, compile_graph

WITHIN, FIRST, LAST, ONLY, ANYWHERE = range(5)
"""Where in its word a phone stands. ANYWHERE asks for the model that ignores context."""
Pronunciation = tuple[int, ...]


class Hmm(NamedTuple):
    """Left to right, from its first state. transitions: (states, states + 1) log weights; the last column leaves."""

    units: tuple[int, ...]
    transitions: tuple[tuple[float, ...], ...]


class Phones(NamedTuple):
    """`hmm` takes a place in a word, the phone, and the phones to its left and right. Noises have no context,
    and count as silence in the context of others."""

    names: Sequence[str]
    silence: int
    noises: Sequence[int]
    hmm: Callable[[int, int, int, int], Hmm]


def place(first: bool, last: bool) -> int:
    return (ONLY if last else FIRST) if first else LAST if last else WITHIN


class Way(NamedTuple):
    """An arc that lacks only its source."""

    target: int
    unit: int = NONE
    label: int = NONE
    weight: float = 0.0
    scope: int = NONE


class HmmWriter:
    """Builds a graph from its end backwards. State 0, the start, exists already."""

    def __init__(self) -> None:
        self.finals: dict[int, float] = {}
        self._arcs: list[Arc] = []
        self._groups = [INSIDE]

    def state(self, group: int = INSIDE) -> int:
        self._groups.append(group)
        return len(self._groups) - 1

    def join(self, source: int, ways: Iterable[Way], weight: float = 0.0) -> None:
        self._arcs += (Arc(source, way.target, way.unit, way.label, way.weight + weight, way.scope) for way in ways)

    def write(self, models: Mapping[Hmm, Iterable[Way]], group: int = INSIDE) -> list[Way]:
        """Add variants of one phone, each with its ways out, and return the ways in. As far as their units
        begin alike, they share states."""
        states: dict[tuple[int, ...], Way] = {}
        joined = set()
        for (units, transitions), onward in models.items():
            for end in range(1, len(units) + 1):
                if units[:end] not in states:
                    states[units[:end]] = Way(self.state(group), units[end - 1])
            chain = [states[units[: index + 1]] for index in range(len(units))]
            for source, (*within, leave) in zip(chain, transitions, strict=True):
                for target, weight in zip(chain, within, strict=True):
                    if weight > -inf and (source, target) not in joined:
                        joined.add((source, target))
                        self.join(source.target, [target], weight)
                if leave > -inf:
                    self.join(source.target, onward, leave)
        return [way for units, way in states.items() if len(units) == 1]

    def graph(self) -> Graph:
        return compile_graph(self._arcs, self.finals, self._groups)
