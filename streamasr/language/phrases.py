"""Word lists: one phrase a line, with an optional weight and "sounds like" forms.

Kubernetes
Siobhán = shiv awn = shivon
New York: 2
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from streamasr.errors import StreamasrError
from streamasr.language.tables import MAX_LINE, NUMBER, Row, cells_of, read_list, read_rows
from streamasr.text.spoken import OovCheck, sayable

MAX_WEIGHT = 10
WEIGHT = re.compile(rf"(?:(?<![0-9]):|: )\s*({NUMBER})\s*(?==|$)")
NEARLY_A_WEIGHT = re.compile(rf"[x*\N{{MINUS SIGN}}]\s*{NUMBER}|{NUMBER}\s*[x%]")


class Phrase(NamedTuple):
    spoken: str
    written: str
    weight: float = 1.0


class Entry(NamedTuple):
    """One line of a list."""

    place: str
    written: str
    sounds: list[str]
    weight: float


def parse_weight(weights: list[str], place: str) -> float:
    if weights[1:]:
        raise StreamasrError(f"{place}: it has two weights, {weights[0]} and {weights[1]}")
    weight = float(weights[0].replace(",", ".")) if weights else 1.0
    if not 0 < weight <= MAX_WEIGHT:
        raise StreamasrError(f"{place}: the weight {weights[0]} is not above 0 and at most {MAX_WEIGHT}")
    return weight


def parse_entry(row: Row) -> Entry:
    """The last cell that is a number is the weight, unless it is the first."""
    if sum(map(len, row.cells)) > MAX_LINE:
        raise StreamasrError(f"{row.place}: a line may have {MAX_LINE} characters; put one phrase on each")
    cells = [part.strip() for cell in row.cells for part in cell.split(";") if part.strip()]
    if odd := next(filter(NEARLY_A_WEIGHT.fullmatch, cells[1:]), ""):
        raise StreamasrError(f"{row.place}: write the weight '{odd}' as a plain number")
    numbers = [index for index, cell in enumerate(cells) if index and re.fullmatch(NUMBER, cell)]
    weights = [cells.pop(index) for index in numbers[-1:]]
    line = "=".join(cells)
    forms = [re.sub(r'^"([^"]*)"$', r"\1", form.strip()) for form in WEIGHT.sub("", line).split("=") if form.strip()]
    return Entry(row.place, "".join(forms[:1]), forms[1:], parse_weight(WEIGHT.findall(line) + weights, row.place))


def parse_entries(text: str, name: str) -> list[Entry]:
    return [parse_entry(row) for row in read_rows(text, name)]


def phrases_of(entry: Entry, oov_reason: OovCheck) -> Iterator[Phrase]:
    place, written, sounds, weight = entry
    for form in sounds:
        yield Phrase(sayable(form, oov_reason, place), written, weight)
    try:
        yield Phrase(sayable(written, oov_reason, place), written, weight)
    except StreamasrError as error:
        if not sounds:
            raise StreamasrError(f"{error}; add '= how it sounds'") from error


def parse_line(line: str, oov_reason: OovCheck, place: str) -> Iterator[Phrase]:
    return phrases_of(parse_entry(Row(place, cells_of(" ".join(line.splitlines()), place))), oov_reason)


def parse_phrases(text: str, name: str, oov_reason: OovCheck) -> list[Phrase]:
    return [phrase for entry in parse_entries(text, name) for phrase in phrases_of(entry, oov_reason)]


def read_phrases(path: Path, oov_reason: OovCheck) -> list[Phrase]:
    return parse_phrases(read_list(path), str(path), oov_reason)
