"""Parakeet as a token-and-duration transducer, which writes its own marks and capitals."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from streamasr.language.spoken_language import Identifier, scripts_in
from streamasr.language.vocabulary import LanguageSettings, Pieces
from streamasr.models.model import Head, Rejection, Timing
from streamasr.models.parakeet.encoder import Encoder
from streamasr.models.parakeet.shape import MAX_FRAMES
from streamasr.models.parakeet.streaming import FRAME, RIGHT_CONTEXT, WINDOW, Depths, StreamingConformer
from streamasr.nn.scheduler import RunPass, run_alone
from streamasr.nn.transducer import Transducer
from streamasr.search.pruning import Pruning
from streamasr.search.transducer import TransducerSearch, waiting_graph
from streamasr.text.spoken import folded
from streamasr.units import Ints, samples

GRID = 20
"""Live, frames are settled so many at a time. Those passes also stand in for refreshes."""
DEPTHS = Depths(usual=(8, 8, 8), refresh=(), interval=MAX_FRAMES, padding=0)
PRUNING = Pruning(beam=8.0, max_active=16, lattice_beam=8.0)
FIGURES = frozenset("0123456789%$€£")


def key_of(piece: str) -> str:
    return "".join(letter for letter in folded(piece) if letter.isalnum() or letter in " '")


class ParakeetTdt:
    languages: Sequence[str] = "bg cs da de el en es et fi fr hr hu it lt lv mt nl pl pt ro ru sk sl sv uk".split()  # noqa: SIM905
    timing = Timing(
        frame=FRAME,
        window=WINDOW,
        live_window=(GRID + RIGHT_CONTEXT) * FRAME,
        partial_interval=samples(400),
        read_on=samples(1500),
        revises=True,
        word_lead=samples(40),
        word_tail=samples(200),
        guessed=samples(120),
    )

    def __init__(self, conformer: Encoder, pieces: list[str], network: Transducer) -> None:
        self.conformer, self.network = conformer, network
        self.written = [" -" if piece == "-" else piece for piece in pieces]
        self._keys = list(map(key_of, self.written))
        self.identify, self.banned = Identifier(self.languages), cache(self._banned)
        decoder = partial(TransducerSearch, network, self.written)
        self.head = Head(self._vocabulary, PRUNING, Rejection(10.0, 0.7, by_spelling=True), decoder, self)

    def _banned(self, language: str, scripts: frozenset[str] | None) -> Ints:
        """English numbers are taken in words, which grammars and hotwords can match and our rules can write."""

        def is_banned(piece: str) -> bool:
            foreign = scripts is not None and not scripts_in(piece) <= scripts
            return not piece or foreign or (language == "en" and not FIGURES.isdisjoint(piece))

        return np.setdiff1d(np.flatnonzero([*map(is_banned, self.written)]), self.network.blank).astype(np.int32)

    def _vocabulary(self, settings: LanguageSettings) -> Pieces:
        return Pieces(waiting_graph(self.network), self._keys, settings)

    def encoder(self, live: bool = False, run_pass: RunPass = run_alone) -> StreamingConformer:
        return StreamingConformer(self.conformer, DEPTHS, run_pass)
