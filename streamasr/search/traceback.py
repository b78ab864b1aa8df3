"""The paths behind the tokens, as a graph of links that only point back to earlier links.

A link either writes a label at a frame, or joins two paths that met: the winner (`previous`), and a `rival`
that was `deficit` behind. So any path's score is the best path's, less the deficits of the rivals it takes.
"""

import numpy as np

from streamasr.search.compiled import compiled
from streamasr.search.graph import NONE
from streamasr.units import Ints

LINK = np.dtype(
    [("previous", "i4"), ("rival", "i4"), ("label", "i4"), ("frame", "i4"), ("deficit", "f4"), ("words", "i4")]
)
"""`words` is a hash of the labels on the best path so far."""
ORIGIN = 0
"""The link at which every path begins."""


def new_links(capacity: int) -> np.ndarray:
    links = np.zeros(capacity, LINK)
    links[ORIGIN] = ORIGIN, NONE, NONE, 0, 0, 0
    return links


@compiled
def reachable(links: np.ndarray, ends: Ints, beam: float) -> tuple[np.ndarray, Ints]:
    """Return the links on paths less than `beam` behind the best to one of `ends`, and the ends' new indices."""
    behind = np.full(links.size, np.inf)
    behind[ends] = 0
    behind[ORIGIN] = 0
    for index in range(links.size - 1, ORIGIN, -1):
        link = links[index]
        behind[link.previous] = min(behind[link.previous], behind[index])
        if link.rival != NONE and behind[index] + link.deficit < beam:
            behind[link.rival] = min(behind[link.rival], behind[index] + link.deficit)
    alive = behind < np.inf
    moved = (np.cumsum(alive) - 1).astype(np.int32)
    kept, behind = links[alive], behind[alive]
    for index in range(kept.size):
        link = kept[index]
        link.previous = moved[link.previous]
        link.rival = moved[link.rival] if link.rival != NONE and behind[index] + link.deficit < beam else NONE
    return kept, moved[ends]
