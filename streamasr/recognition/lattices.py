"""Saves utterances' lattices for a user who asked for them."""

import logging
from pathlib import Path

from streamasr.protocol import Seconds
from streamasr.search.export import to_slf, to_svg
from streamasr.search.lattice import POSTERIOR_SCALE, Lattice


def save_lattice(lattice: Lattice, folder: Path, name: str, start: Seconds, frame: Seconds) -> None:
    """A full disk is reported, and does not stop recognition."""
    try:
        (folder / f"{name}.slf").write_text(to_slf(lattice, name, start, frame), encoding="utf-8")
        (folder / f"{name}.svg").write_text(to_svg(lattice, POSTERIOR_SCALE, start, frame), encoding="utf-8")
    except OSError as error:
        logging.getLogger(__name__).warning("cannot save a lattice: %s", error)
