"""Manifests: tables of recordings and what is said in them."""

import csv
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from streamasr.errors import StreamasrError
from streamasr.protocol import Word
from streamasr.textfiles import read_text

PAUSES = {"", "sil", "sp", "spn", "pau", "h#"}


class Clip(NamedTuple):
    path: Path
    text: str
    speaker: str
    times: Sequence[Word] = ()


def find_header(lines: list[str], manifest: Path, needed: Sequence[str]) -> tuple[int, str, list[str]]:
    """Return the header's index, separator and column names. Title rows may stand above it."""
    for index, line in enumerate(lines):
        for separator in "\t,;":
            names = [name.strip().strip('"').lower() for name in line.split(separator)]
            if set(needed) <= set(names):
                return index, separator, names
    raise StreamasrError(f"{manifest} has no header row with the columns {' and '.join(map(repr, needed))}")


def split_row(line: str, separator: str) -> list[str]:
    """Spreadsheets quote whole cells. A line that does not parse that way has quotes of its own."""
    try:
        return next(csv.reader([line], delimiter=separator, strict=True, skipinitialspace=True))
    except csv.Error:
        return line.split(separator)


def read_table(table: Path, *needed: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each row's place, and its cells by column."""
    text = read_text(table)
    header, separator, names = find_header(text.split("\n"), table, needed)
    # A spreadsheet quotes a cell with line breaks. They move to the row's end, so that lines keep their numbers.
    broken = rf'(?<={separator})"[^"{separator}\n]*\n[^"{separator}]*"(?={separator}|$).*'
    lines = re.sub(broken, lambda row: row[0].replace("\n", " ") + "\n" * row[0].count("\n"), text, flags=re.M).split(
        "\n"
    )
    for number, line in enumerate(lines[header + 1 :], header + 2):
        cells = [cell.strip() for cell in split_row(line, separator)]
        if any(cells):
            row = dict(zip(names, cells, strict=False))
            if any(cells[len(names) :]) or not set(needed) <= row.keys():
                raise StreamasrError(f"{table}, line {number}: {len(cells)} cells under {len(names)} columns")
            yield f"{table}, line {number}", row


def read_manifest(manifest: Path) -> list[Clip]:
    """Return the clips, with paths taken from the manifest's folder. Every recording must exist."""
    clips = []
    for place, row in read_table(manifest, "path", "text"):
        if not os.path.isfile(manifest.parent / row["path"]):  # noqa: PTH113 (Path.is_file fails on long text)
            raise StreamasrError(f"{place}: there is no recording '{row['path']}'")
        clips.append(Clip(manifest.parent / row["path"], " ".join(row["text"].split()), row.get("speaker", "")))
    if not clips:
        raise StreamasrError(f"{manifest} lists no recordings")
    return clips


def read_times(table: Path) -> dict[Path, list[Word]]:
    """Return each recording's labels, with their times in seconds."""
    times = defaultdict(list)
    for place, row in read_table(table, "path", "start", "end", "label"):
        seconds = [row[column].replace(",", ".") for column in ("start", "end")]
        if not all(re.fullmatch(r"[0-9]{1,6}(\.[0-9]*)?([eE][-+]?0*[0-9])?", cell) for cell in seconds):
            raise StreamasrError(f"{place}: 'start' and 'end' must be seconds")
        times[(table.parent / row["path"]).resolve()].append(
            Word(row["label"], float(seconds[0]), float(seconds[1]), 1)
        )
    return times


def with_times(clips: Sequence[Clip], table: Path) -> list[Clip]:
    """Return the clips with the table's phones for their text, less pauses and stress digits."""
    times, timed = read_times(table), []
    for clip in clips:
        if clip.path.resolve() not in times:
            raise StreamasrError(f"{table} has no rows for {clip.path}")
        phones = [
            Word("_".join(one.word.lower().split()).rstrip("012"), one.start, one.end, 1)
            for one in times[clip.path.resolve()]
        ]
        phones = [phone for phone in phones if phone.word not in PAUSES]
        timed.append(clip._replace(text=" ".join(phone.word for phone in phones), times=phones))
    return timed
