"""What a search has made of an utterance."""

from typing import NamedTuple

from streamasr.protocol import Word
from streamasr.search.lattice import Lattice


class Hypothesis(NamedTuple):
    """`rejected` means that there was speech, and the grammar or the trained model has nothing like it."""

    words: list[Word]
    lattice: Lattice | None = None
    rejected: bool = False
