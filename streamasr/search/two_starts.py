"""A transducer's search over frames that go on from an earlier utterance's.

Started afresh in the middle of a sentence, the predictor may skip words. Going on from the earlier words, it may fall
silent, if the frames after them have since been encoded again. So it goes on, and if that gives no word in time, a
fresh start is tried beside it.
"""

from collections.abc import Callable
from typing import cast

import numpy as np

from streamasr.search.lattice import Lattice
from streamasr.search.pruning import Pruning
from streamasr.search.space import Decoder, Earlier, Space
from streamasr.search.transducer import TransducerSearch
from streamasr.units import Floats


class TwoStarts:
    """A Decoder that gives the better result of the two."""

    def __init__(
        self, new: Callable[[Space, Pruning], TransducerSearch], space: Space, pruning: Pruning, earlier: Earlier
    ) -> None:
        self._following, self._fresh, self.pruning = new(space, pruning), new(space, pruning), pruning
        self._following.follow_on(leader(earlier.decoder))
        self._searches, self._due, self._owed = [self._following], earlier.word_due, list[Floats]()
        self.settled_frames = 0

    @property
    def active(self) -> int:
        return sum(search.active for search in self._searches)

    def advance(self, frames: Floats, settled: int) -> None:
        self._following.pruning = self._fresh.pruning = self.pruning
        self._following.advance(frames, settled)
        self._owed.append(frames[:settled].copy())
        self.settled_frames += settled
        self._searches = [self._following]
        lattice = self._following.leading(rivals=False)
        if not (lattice and lattice.best and lattice.best[0].first_frame <= self._due):
            self._fresh.advance(np.concatenate([*self._owed, frames[settled:]]), sum(map(len, self._owed)))
            self._searches, self._owed = [self._following, self._fresh], []

    def leading(self, rivals: bool = True) -> Lattice | None:
        return leader(self).leading(rivals)

    def ended(self) -> Lattice | None:
        lattices = filter(None, (search.ended() for search in self._searches))
        return max(lattices, key=lambda lattice: lattice.score, default=None)


def leader(decoder: Decoder) -> TransducerSearch:
    searches = decoder._searches if isinstance(decoder, TwoStarts) else [cast(TransducerSearch, decoder)]
    return max(searches, key=lambda search: search.tokens["score"].max(initial=-np.inf))
