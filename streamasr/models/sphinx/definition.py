"""Reads `mdef`, binary or text: which senones and transitions each phone has in each context."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from streamasr.binary import Cursor, reading
from streamasr.language.lexicon.phones import ANYWHERE, FIRST, LAST, ONLY, WITHIN
from streamasr.search.graph import NONE

MAX_PHONES, MAX_STATES = 200, 16
ENTRY = np.dtype([("sequence", "i4"), ("matrix", "i4"), ("context", "u1", 4)])
PLACES = {"i": WITHIN, "b": FIRST, "e": LAST, "s": ONLY}


class Definition(NamedTuple):
    """The first rows are the phones without context, in the order of `names`, and the others are triphones.

    senones: (rows, states). matrices: (rows,). contexts: (triphones, 4) place, phone, left and right.
    rows: the row for each such context, or NONE.
    """

    names: list[str]
    fillers: list[int]
    senones: np.ndarray
    matrices: np.ndarray
    contexts: np.ndarray
    rows: np.ndarray = np.zeros(0)

    def row(self, place: int, phone: int, left: int, right: int) -> int:
        """Return the nearest model there is: in another place, beside silence at a word's edge, or alone."""
        silence = self.names.index("SIL")
        at_edges = silence if place in (FIRST, ONLY) else left, silence if place in (LAST, ONLY) else right
        for before, after in [(left, right), at_edges] if place != ANYWHERE else []:
            for other in place, WITHIN, FIRST, LAST, ONLY:
                if (row := self.rows[other, phone, before, after]) != NONE:
                    return int(row)
        return phone


def read_binary(cursor: Cursor) -> Definition:
    cursor.order = "<" if cursor.take(4) == b"BMDF" else ">"
    cursor.number()
    cursor.take(cursor.number())
    phones, rows, states, _, _, _, sequences, _, tree, _ = cursor.array("i4", 10).tolist()
    if not states:
        raise ValueError("its phones differ in their number of states")
    start = cursor.at
    names = [cursor.until(b"\0").decode() for _ in range(min(phones, MAX_PHONES + 1))]
    cursor.take((start - cursor.at) % 4 + 8 * tree)
    entries, _ = cursor.array(ENTRY, rows), cursor.number()
    senones, fillers = cursor.array("u2", sequences, states)[entries["sequence"]], entries["context"][:phones, 0]
    return Definition(names, np.flatnonzero(fillers).tolist(), senones, entries["matrix"], entries["context"][phones:])


def read_plain(text: str) -> Definition:
    rows = [row for line in text.split("\n") if len(row := line.split()) > 7 and not line.startswith("#")]
    numbers = {row[0]: number for number, row in enumerate(row for row in rows if row[1] == "-")}
    contexts = [[PLACES[row[3]], *map(numbers.__getitem__, row[:3])] for row in rows[len(numbers) :]]
    fillers = [numbers[row[0]] for row in rows[: len(numbers)] if row[4] == "filler"]
    table = np.array([row[5:-1] for row in rows], np.uint16)
    return Definition(list(numbers), fillers, table[:, 1:], table[:, 0], np.array(contexts, int).reshape(-1, 4))


def read_definition(path: Path) -> Definition:
    with reading(path, "Sphinx model definition") as cursor:
        found = read_binary(cursor) if cursor.data[:4] in (b"BMDF", b"FDMB") else read_plain(cursor.data.decode())
        if "SIL" not in found.names or len(found.names) > MAX_PHONES or found.senones.shape[1] > MAX_STATES:
            raise ValueError(f"it must have the phone SIL, at most {MAX_PHONES} phones, and {MAX_STATES} states each")
        if len(found.senones) != len(found.names) + len(found.contexts) or found.matrices.min() < 0:
            raise ValueError("its counts do not match its rows")
        rows = np.full((len(PLACES), *[len(found.names)] * 3), NONE, np.int32)
        rows[tuple(found.contexts.T)] = np.arange(len(found.names), len(found.senones))
    return found._replace(rows=rows)
