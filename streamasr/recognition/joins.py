"""Hears both sides of a pause together. An utterance's closing mark was written before more speech came."""

import numpy as np

from streamasr.models.encoding import Encoding, View
from streamasr.search.lattice import Span
from streamasr.search.space import Decoder
from streamasr.units import Floats


class Join:
    """The free `decoder` of an utterance that has ended, and its unsettled frames, from number `first` on."""

    def __init__(self, decoder: Decoder, first: int, frames: Floats) -> None:
        self.decoder, self._first, self._frames = decoder, first, frames.copy()
        self._as_ended = frames

    def refresh(self, encoding: Encoding, view: View) -> None:
        """Take those of the frames that a pass may have encoded again."""
        kept = max(0, encoding.oldest - self._first)
        if kept < len(self._frames):
            values = encoding.read(view, self._first + kept, encoding.position(self._first + len(self._frames)))[1]
            self._frames[kept : kept + len(values)] = values

    def words(self, following: Floats) -> list[Span]:
        """Search on through the `following` frames. Return the last word before the join and the first after it."""
        boundary = self.decoder.settled_frames + len(self._frames)
        self.decoder.advance(np.concatenate([self._frames.reshape(-1, following.shape[1]), following]), 0)
        spans = lattice.best if (lattice := self.decoder.leading(rivals=False)) else []
        self.decoder.advance(self._as_ended, 0)  # A search that begins again follows on from here.
        before = sum(span.first_frame < boundary for span in spans)
        return spans[before - 1 : before + 1] if 0 < before < len(spans) else []
