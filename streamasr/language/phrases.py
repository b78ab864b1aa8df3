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
from streamasr.text.spoken import OovCheck, sayable
from streamasr.textfiles import read_text

MAX_PHRASES, MAX_LINE, MAX_WEIGHT = 100_000, 500, 10
WEIGHT = re.compile(r"(?:\t|:(?<![0-9]:)|: |;|,(?<![0-9],)|, )\s*(-?[0-9]*[.,]?[0-9]+)$")
TITLES = {"phrase", "phrases", "hotword", "hotwords", "keyword", "keywords"}


class Phrase(NamedTuple):
    spoken: str
    written: str
    weight: float = 1.0


def parse_line(line: str, oov_reason: OovCheck, place: str) -> Iterator[Phrase]:
    if len(line) > MAX_LINE:
        raise StreamasrError(f"{place}: a line may have {MAX_LINE} characters; put one phrase on each")
    weight = 1.0
    if match := WEIGHT.search(line):
        line, weight = line[: match.start()], float(match[1].replace(",", "."))
        if not 0 < weight <= MAX_WEIGHT:
            raise StreamasrError(f"{place}: the weight {match[1]} is not above 0 and at most {MAX_WEIGHT}")
    written, *sounds = [cell.strip(' "') for cell in re.split("[\t=;]+", line.strip("\t=;,"))]
    for form in sounds:
        yield Phrase(sayable(form, oov_reason, place), written, weight)
    try:
        yield Phrase(sayable(written, oov_reason, place), written, weight)
    except StreamasrError as error:
        if not sounds:
            raise StreamasrError(f"{error}; add '= how it sounds'") from error


def listed_lines(text: str, name: str) -> list[tuple[int, str]]:
    """Return the lines that hold a phrase, with their numbers."""
    lines = [(number, line.strip().rstrip(",;\t ")) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, line) for number, line in lines if line and not line.startswith("#")]
    if len(lines) > MAX_PHRASES:
        raise StreamasrError(f"{name} has more than {MAX_PHRASES} phrases")
    if lines and re.split("[\t,;]", lines[0][1])[0].strip(' ":').lower() in TITLES:
        del lines[0]
    return lines


def parse_phrases(text: str, name: str, oov_reason: OovCheck) -> list[Phrase]:
    lines = listed_lines(text, name)
    return [phrase for number, line in lines for phrase in parse_line(line, oov_reason, f"{name}, line {number}")]


def read_phrases(path: Path, oov_reason: OovCheck) -> list[Phrase]:
    return parse_phrases(read_text(path), str(path), oov_reason)
