"""Manifests: tables of recordings and what is said in them."""

import csv
from pathlib import Path
from typing import NamedTuple

from streamasr.errors import StreamasrError
from streamasr.textfiles import read_text


class Clip(NamedTuple):
    path: Path
    text: str
    speaker: str


def find_header(lines: list[str], manifest: Path) -> tuple[int, str, list[str]]:
    """Return the header's index, separator and column names. Title rows may stand above it."""
    for index, line in enumerate(lines):
        for separator in "\t,;":
            names = [name.strip().strip('"').lower() for name in line.split(separator)]
            if {"path", "text"} <= set(names):
                return index, separator, names
    raise StreamasrError(f"{manifest} has no header row with the columns 'path' and 'text'")


def split_row(line: str, separator: str) -> list[str]:
    """Spreadsheets quote whole cells. A line that does not parse that way has quotes of its own."""
    try:
        return next(csv.reader([line], delimiter=separator, strict=True, skipinitialspace=True))
    except csv.Error:
        return line.split(separator)


def read_manifest(manifest: Path) -> list[Clip]:
    """Return the clips, with paths taken from the manifest's folder. Every recording must exist."""
    lines = read_text(manifest).split("\n")
    header, separator, names = find_header(lines, manifest)
    clips = []
    for number, line in enumerate(lines[header + 1 :], header + 2):
        cells = [cell.strip() for cell in split_row(line, separator)]
        if not any(cells):
            continue
        row = dict(zip(names, cells, strict=False))
        if any(cells[len(names) :]) or not {"path", "text"} <= row.keys():
            raise StreamasrError(f"{manifest}, line {number}: {len(cells)} cells under {len(names)} columns")
        path = manifest.parent / row["path"]
        if not path.is_file():
            raise StreamasrError(f"{manifest}, line {number}: there is no recording '{row['path']}'")
        clips.append(Clip(path, " ".join(row["text"].split()), row.get("speaker", "")))
    if not clips:
        raise StreamasrError(f"{manifest} lists no recordings")
    return clips
