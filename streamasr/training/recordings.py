"""Keeps enrolled examples in a folder, with a manifest to train from again."""

import csv
import io
import os
import wave
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from streamasr.audio.playback import to_pcm
from streamasr.errors import StreamasrError
from streamasr.outputs import Outputs
from streamasr.textfiles import read_text
from streamasr.training.examples import Example
from streamasr.units import RATE

HEADER = "path\ttext"


class Recordings:
    """Adds to what the folder holds. Making one checks that it can, and writes nothing."""

    def __init__(self, folder: Path, inputs: Iterable[Path]) -> None:
        self.manifest, self._outputs = folder / "manifest.tsv", Outputs(inputs, overwrite=True)
        self._outputs.check(self.manifest)
        self._rows()

    def _rows(self) -> list[str]:
        rows = (read_text(self.manifest).splitlines() if self.manifest.exists() else []) or [HEADER]
        if rows[0] != HEADER:
            raise StreamasrError(f"cannot add to {self.manifest}: it has other columns than 'path' and 'text'")
        return rows

    def add(self, example: Example) -> Path:
        folder, sound, row = self.manifest.parent, io.BytesIO(), io.StringIO()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = next(path for number in count(1) if not os.path.lexists(path := folder / f"{number:03}.wav"))
        with wave.open(sound, "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes(to_pcm(example.audio))
        Outputs().write(path, sound.getvalue())
        csv.writer(row, "excel-tab").writerow([path.name, example.phrase])
        self._outputs.write(self.manifest, "\r\n".join([*self._rows(), row.getvalue()]).encode())
        return path
