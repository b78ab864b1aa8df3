"""Saves utterances' lattices for a user who asked for them."""

import logging
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from streamasr.errors import StreamasrError
from streamasr.outputs import OutputExists, Outputs
from streamasr.protocol import Seconds
from streamasr.search.export import to_slf, to_svg
from streamasr.search.lattice import POSTERIOR_SCALE, Lattice


def numbered(name: str) -> Iterator[str]:
    return chain([name], (f"{name}.{number}" for number in count(2)))


def unused_name(folder: Path, name: str) -> str:
    """Return `name`, numbered if need be, so that a recording's lattices are not mixed among another's."""
    used = {path.stem.rpartition("-")[0] for path in folder.glob("*.slf")}
    return next(free for free in numbered(name) if free not in used)


def save_lattice(lattice: Lattice, folder: Path, name: str, start: Seconds, frame: Seconds) -> None:
    """A name that is taken gets a number. A full disk is reported, and does not stop recognition."""
    outputs, picture = Outputs(), to_svg(lattice, POSTERIOR_SCALE, start, frame).encode()
    try:
        for free in numbered(name):
            slf, svg = folder / f"{free}.slf", folder / f"{free}.svg"
            if not (os.path.lexists(slf) or os.path.lexists(svg)):
                with suppress(OutputExists):  # Another stream was quicker.
                    outputs.write(slf, to_slf(lattice, free, start, frame).encode(errors="replace"))
                    outputs.write(svg, picture)
                    return
    except (StreamasrError, OSError) as error:
        logging.getLogger(__name__).warning("cannot save a lattice: %s", error)
