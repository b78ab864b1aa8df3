"""Saves utterances' lattices for a user who asked for them."""

import logging
from pathlib import Path

from streamasr.recognition.utterance import POSTERIOR_SCALE, Utterance
from streamasr.search.export import to_slf, to_svg
from streamasr.search.lattice import Lattice
from streamasr.units import RATE


def save_lattice(lattice: Lattice, utterance: Utterance, folder: Path, name: str) -> None:
    """A full disk is reported, and does not stop recognition."""
    clock = utterance.start / RATE, utterance.traits.frame / RATE
    try:
        (folder / f"{name}.slf").write_text(to_slf(lattice, name, *clock), encoding="utf-8")
        (folder / f"{name}.svg").write_text(to_svg(lattice, POSTERIOR_SCALE, *clock), encoding="utf-8")
    except OSError as error:
        logging.getLogger(__name__).warning("cannot save a lattice: %s", error)
