"""Parakeet with a CTC head, whose frames are the log probabilities of its labels."""

from itertools import groupby

import numpy as np

from streamasr.language.vocabulary import LanguageSettings, Pieces
from streamasr.models.model import Head, Rejection, Timing
from streamasr.models.parakeet.encoder import Encoder
from streamasr.models.parakeet.streaming import FRAME, RIGHT_CONTEXT, WINDOW, Depths, StreamingConformer
from streamasr.nn.scheduler import RunPass, run_alone
from streamasr.search.graph import ctc_graph
from streamasr.search.pruning import Pruning
from streamasr.units import Floats, samples

DEPTHS = Depths(usual=(2, 2, 6), refresh=(8, RIGHT_CONTEXT, RIGHT_CONTEXT), interval=19, padding=3)
SEAM_RANGE, ECHO_RANGE = 5, 4
SURE = np.log(0.95)


class CtcEncoder(StreamingConformer):
    """A label may move by a frame between passes, and be doubled or lost if it crosses the seam between two."""

    def __init__(self, encoder: Encoder, blank: int, run_pass: RunPass) -> None:
        super().__init__(encoder, DEPTHS, run_pass)
        self._blank = blank

    def _finished(self, logits: Floats) -> Floats:
        logits -= logits.max(axis=1, keepdims=True)
        return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))

    def _seam(self, values: Floats) -> int:
        """It goes between two frames that are surely blank."""
        latest, blanks = super()._seam(values), values[:, self._blank]
        if latest <= SEAM_RANGE:
            return 0
        return max(range(latest, latest - SEAM_RANGE, -1), key=lambda at: min(SURE, blanks[at - 1] + blanks[at]))

    def _mend(self, seam: int) -> None:
        """Blank the labels just after the seam that repeat those just before: they are the same ones, moved."""
        before = self._labels(range(max(0, seam - ECHO_RANGE), seam))
        after = self._labels(range(seam, min(len(self._rows), seam + ECHO_RANGE)))
        for count in range(min(len(before), len(after)), 0, -1):
            if [unit for unit, _ in before[-count:]] == [unit for unit, _ in after[:count]]:
                for unit, frames in after[:count]:
                    for frame in frames:
                        self._rows[frame][[unit, self._blank]] = self._rows[frame][[self._blank, unit]]
                return

    def _labels(self, frames: range) -> list[tuple[int, list[int]]]:
        """Return the best labels in these frames, each with the frames that it lasts for."""
        runs = groupby(frames, lambda frame: int(self._rows[frame].argmax()))
        return [(unit, list(run)) for unit, run in runs if unit != self._blank]


class ParakeetCtc:
    """A label marks only an instant of its sound, hence the lead and the tail."""

    timing = Timing(
        frame=FRAME,
        window=WINDOW,
        live_window=samples(6000),
        partial_interval=samples(400),
        read_on=samples(1500),
        revises=True,
        word_lead=samples(40),
        word_tail=samples(200),
    )

    def __init__(self, conformer: Encoder, pieces: list[str], blank: int) -> None:
        self.conformer, self.spellings, self.blank = conformer, [piece.lower() for piece in pieces], blank
        self.head = Head(self._vocabulary, Pruning(beam=14.0, max_active=64, lattice_beam=8.0), Rejection(4.0))

    def _vocabulary(self, settings: LanguageSettings) -> Pieces:
        return Pieces(ctc_graph(self.spellings, self.blank), self.spellings, settings)

    def encoder(self, live: bool = False, run_pass: RunPass = run_alone) -> CtcEncoder:
        return CtcEncoder(self.conformer, self.blank, run_pass)
