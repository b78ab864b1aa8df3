"""Splits a word list into rows of cells, whether it was typed or saved from a spreadsheet."""

import csv
import io
import logging
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from streamasr.errors import StreamasrError
from streamasr.textfiles import MAX_BYTES, read_text

MAX_PHRASES, MAX_LINE, MAX_TITLE_ROWS = 100_000, 500, 5
NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?"
QUOTED = re.compile(r'"(?:[^"]|"")*+"')
QUOTED_ROW = re.compile(rf'""(?: *, *(?:""|{NUMBER})?)+|"",\S.*|.*\S,""(?:,.*)?')
"""A line of comma-separated cells, once the quoted ones have been emptied."""
TITLE = re.compile(r"(phrase|hotword|keyword)s?")
COLUMNS = {
    "phrase": re.compile(r"(phrase|hot ?word|key ?word|word|term|name|command)s?|text|written( form)?"),
    "sound": re.compile(r"(sounds?( ?like)?|pronunciations?|spoken( form)?|alias(es)?)( ?[0-9]+)?"),
    "weight": re.compile(r"(weight|boost|score)s?"),
    "remark": re.compile(r"(note|comment|remark|description)s?|id|"),
}
DOUBTS = {
    r"[^\W\d],[^\W\d]": "commas separate cells only in a .csv file, or between quotes",
    r"\S  +[0-9.]+$|[^\W\d][0-9]+:[0-9.]+$|[^\W\d].*[0-9],[0-9](\.[0-9]+)?$": "a weight comes after ': '",
    r"\|": "'|' separates nothing",
    r"\s#\s": "a comment needs a line of its own",
    r"^(?:[-*•]|[0-9]+[.)])\s|^[\[{]": "a list has one phrase a line, with no bullets or brackets",
}
"""What may be meant as a phrase, but more likely is not."""
log = logging.getLogger(__name__)


class Row(NamedTuple):
    place: str
    cells: list[str]


def lines_of(text: str) -> list[str]:
    """Comments come back blank. Files that were joined have byte order marks inside."""
    lines = text.replace("\N{BYTE ORDER MARK}", "").splitlines()
    return ["" if line.lstrip().startswith(("#", '"# ')) else line.strip(" ") for line in lines]


def split(line: str, separator: str, place: str) -> list[str]:
    """Spreadsheets quote whole cells. A line that does not parse that way has quotes of its own."""
    if len(line) > 2 * MAX_LINE:
        raise StreamasrError(f"{place}: a line may have {MAX_LINE} characters; put one phrase on each")
    try:
        cells = next(csv.reader([line], delimiter=separator, strict=True, skipinitialspace=True))
    except csv.Error as error:
        if line.count('"') % 2:
            raise StreamasrError(f"{place}: a quote is not closed on its line") from error
        cells = line.split(separator)
    if separator == "," and re.search(r",\s*[0-9]+,[0-9]+,*$", QUOTED.sub('""', line)):
        raise StreamasrError(f"{place}: it ends in two numbers; write a weight with a point, as in 1.5")
    return [" ".join(cell.split()) for cell in cells]


def column_of(cell: str) -> str | None:
    name = re.sub("[-_]", " ", cell.lower()).strip(' ":')
    return next((column for column, names in COLUMNS.items() if names.fullmatch(name)), None)


def is_header(cells: list[str]) -> bool:
    return len({column_of(cell) for cell in cells if cell} - {None}) > 1


def read_list(path: Path, max_bytes: int = MAX_BYTES) -> str:
    """Return text that means what the file does, without its name: a .csv file's rows as quoted cells and tabs."""
    text = read_text(path, max_bytes)
    if path.suffix.lower() != ".csv":
        return text
    lines, table = lines_of(text), io.StringIO()
    if lines and (declared := re.fullmatch('sep=([^" ])', lines[0])):
        separator, lines[0] = declared[1], ""
    else:
        # Where the comma is the decimal sign, spreadsheets separate with semicolons.
        bare = [QUOTED.sub("", line) for line in lines]
        separator = max("\t;,", key=lambda mark: sum(mark in line for line in bare))
    rows = (split(line, separator, f"{path}, line {number}") for number, line in enumerate(lines, 1))
    csv.writer(table, delimiter="\t", quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)
    return table.getvalue()


def cells_of(line: str, place: str, commas: bool = False) -> list[str]:
    """commas: whether a header has shown that they separate cells."""
    bare = QUOTED.sub('""', line[: 2 * MAX_LINE])
    if separator := next((mark for mark in "\t;" if mark in bare), ""):
        return split(line, separator, place)
    if commas or QUOTED_ROW.fullmatch(bare):
        return split(line, ",", place)
    if re.search(rf"[^\W\d],[^\W\d].*,{NUMBER}$", bare):
        raise StreamasrError(f"{place}: this looks like CSV; name the file .csv, quote the cells, or use tabs")
    if weighted := re.fullmatch(rf"(.*[^0-9,]),+ *({NUMBER}),*", line):
        return [weighted[1].strip(), weighted[2]]
    return split(line.rstrip(", "), "\t", place)


def in_order(row: Row, header: list[str]) -> Row:
    """Return the row as its phrase, how that sounds, and its weight."""
    if any(row.cells[len(header) :]):
        raise StreamasrError(f"{row.place}: {len(row.cells)} cells under {len(header)} columns")
    phrase, sounds, weight = (
        [cell for cell, name in zip(row.cells, header, strict=False) if cell and name == column]
        for column in ("phrase", "sound", "weight")
    )
    if len(phrase) != 1:
        raise StreamasrError(f"{row.place}: a row needs one phrase")
    if weight and not re.fullmatch(NUMBER, " ".join(weight)):
        raise StreamasrError(f"{row.place}: the weight '{' '.join(weight)}' is not a number")
    return Row(row.place, [" = ".join(phrase + sounds), *weight])


def header_of(row: Row) -> list[str]:
    if unknown := [cell for cell in row.cells if not column_of(cell)]:
        known = "phrase, sounds like, weight and notes"
        raise StreamasrError(f"{row.place}: the column '{unknown[0]}' is none of {known}")
    return [column_of(cell) or "" for cell in row.cells]


def doubt_in(line: str) -> str:
    """Only a line of one bare cell can hide others."""
    if re.match(r'"?[0-9]+"?[\t;]', line):
        return "its first cell, a number, is taken for the phrase"
    doubts = (doubt for pattern, doubt in DOUBTS.items() if re.search(pattern, line))
    return "" if re.search('[\t;"]', line) else next((f"it is taken as one phrase: {doubt}" for doubt in doubts), "")


def odd_one_out(rows: list[Row]) -> str:
    """In a table with no header, a row unlike the others may be a title, or have a mistake for its weight."""
    if rows[2:] and not rows[0].cells[1:] and all(row.cells[1:] for row in rows[1:]):
        return f"{rows[0].place}: it is taken as a phrase; if it is a title, begin it with #"
    weighted = Counter(len(row.cells) for row in rows if row.cells[1:] and re.fullmatch(NUMBER, row.cells[-1]))
    for width, count in weighted.most_common(1):
        others = [row for row in rows if len(row.cells) == width and not re.fullmatch(NUMBER, row.cells[-1])]
        if 0 < len(others) < count:
            return f"{others[0].place}: its last cell is not a weight, so it is taken as how the phrase sounds"
    return ""


def read_rows(text: str, name: str) -> list[Row]:
    """Return the rows that hold a phrase. The first line that may have been meant otherwise gets a warning."""
    rows, header, commas, doubt = list[Row](), list[str](), False, ""
    for number, line in enumerate(lines_of(text), 1):
        if not line.strip(',;"\t '):
            continue
        place, opening = f"{name}, line {number}", not header and len(rows) <= MAX_TITLE_ROWS
        commas = commas or (opening and is_header(line.split(",")))
        row = Row(place, cells_of(line, place, commas))
        filled = [cell for cell in row.cells if cell]
        titled = not (rows or header) and filled and TITLE.fullmatch(filled[0].lower().rstrip(":"))
        if (opening and is_header(filled)) or (titled and filled[1:] and not re.fullmatch(NUMBER, filled[-1])):
            header, doubt = header_of(row), f"{place}: the rows above this header are left out" if rows else ""
            rows.clear()
        elif header and [column_of(cell) for cell in row.cells] != header:
            rows.append(in_order(row, header))
        elif filled and not header and not (titled and not filled[1:]):
            rows.append(Row(place, filled))
            doubt = doubt or ((found := doubt_in(line)) and f"{place}: {found}")
        if len(rows) > MAX_PHRASES:
            raise StreamasrError(f"{name} has more than {MAX_PHRASES} phrases")
    if doubt := doubt or ("" if header else odd_one_out(rows)):
        log.warning(doubt)
    return rows
