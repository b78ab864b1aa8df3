"""What a search runs over, and what it offers to those who run it."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from streamasr.search.graph import Graph
from streamasr.search.language import Language
from streamasr.search.lattice import Lattice
from streamasr.search.pruning import Pruning
from streamasr.units import Floats, Ints


class Space(NamedTuple):
    """`spellings` are those of the labels. A transducer never writes those that are `banned`.
    `seams` are the frames that were encoded apart from those before. More may be added ahead of the search."""

    graph: Graph
    language: Language
    spellings: Sequence[str]
    banned: Ints = np.zeros(0, np.int32)
    seams: Collection[int] = ()

    def speaking(self, **changes: Any) -> Space:
        """Return the space with these parts of its language changed."""
        return self._replace(language=self.language._replace(**changes))


class Decoder(Protocol):
    """One utterance's search, over frames whose newest may still change. `pruning` may be changed between calls."""

    pruning: Pruning
    settled_frames: int

    @property
    def active(self) -> int:
        """How many hypotheses are alive."""

    def advance(self, frames: Floats, settled: int) -> None:
        """frames: all those after the settled ones. The first `settled` are now settled too."""

    def leading(self, rivals: bool = True) -> Lattice | None:
        """Return the paths to the best hypothesis so far, or None if every path has died. Without `rivals`,
        the best path alone will do."""

    def ended(self) -> Lattice | None:
        """Return the paths that could end the utterance here, or None if none could."""


class Earlier(NamedTuple):
    """The decoder whose frames a new one's go straight on from, and the frame by which a first word is due."""

    decoder: Decoder
    word_due: int


NewDecoder = Callable[[Space, Pruning], Decoder]
