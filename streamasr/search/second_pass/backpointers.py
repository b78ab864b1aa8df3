"""The labels behind a second pass's hypotheses, and what the language makes of them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from streamasr.search.compiled import compiled
from streamasr.search.graph import NONE
from streamasr.search.language import Context, Language, spell
from streamasr.search.lattice import Lattice, Span
from streamasr.search.traceback import LINK, ORIGIN
from streamasr.units import Ints

BEGINNING: Context = 0, 0, 0, 0


class Backpointer(NamedTuple):
    label: int
    frame: int
    rest: Backpointer | None


def unwound(backpointer: Backpointer | None) -> Iterator[Backpointer]:
    while backpointer:
        yield backpointer
        backpointer = backpointer.rest


def words_of(backpointers: Sequence[Backpointer], spellings: Sequence[str]) -> list[Span]:
    """Return the words that these labels spell, given in order of time and without the one that ends them all."""
    rows = [(index, NONE, label, frame, 0, 0) for index, (label, frame, _) in enumerate(backpointers)]
    return Lattice.from_links(np.array([(ORIGIN, NONE, NONE, 0, 0, 0), *rows], LINK), spellings, 0, 0).best


@compiled
def spell_each(language: Language, context: Context, labels: Ints) -> list[tuple[float, Context]]:
    return [spell(language, context, label) for label in labels]


@compiled
def spell_all(language: Language, labels: Ints) -> float:
    """Return the language's score for a whole sentence."""
    total, context = 0.0, BEGINNING
    for label in labels:
        score, context = spell(language, context, label)
        total += score
    return total
