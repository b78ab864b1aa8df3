"""Parakeet as a token-and-duration transducer, which writes its own marks and capitals."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np

from streamasr.audio.files import read_audio
from streamasr.language.spoken_language import Identifier, scripts_in
from streamasr.language.vocabulary import LanguageSettings, Pieces
from streamasr.models.model import Head, Rejection, Timing
from streamasr.models.parakeet.encoder import Encoder
from streamasr.models.parakeet.endings import Endings
from streamasr.models.parakeet.shape import MAX_FRAMES
from streamasr.models.parakeet.streaming import FRAME, RIGHT_CONTEXT, WINDOW, Depths, StreamingConformer
from streamasr.nn.scheduler import RunPass, run_alone
from streamasr.nn.transducer import Transducer
from streamasr.search.forward import TextScorer
from streamasr.search.pruning import Pruning
from streamasr.search.transducer import TransducerSearch, waiting_graph
from streamasr.search.two_starts import TwoStarts
from streamasr.speakers.voices import Projection
from streamasr.text.figures import FIGURES
from streamasr.text.spoken import folded
from streamasr.units import Floats, Ints, samples

GRID = 20
"""Live, frames are settled so many at a time. Those passes also stand in for refreshes."""
DEPTHS = Depths(usual=(4, 8, 16), refresh=(), interval=MAX_FRAMES, padding=0)
PRUNING = Pruning(beam=8.0, max_active=16, lattice_beam=8.0)
LM_SCALE = 0.55
"""N-grams make it invent and skip words more readily than a CTC model."""
LONE = 17
"""Unless it is needed, an anchor serves only a segment of so many frames, a word or two. It may garble a sentence."""
ANCHORS = Path(__file__).parent / "anchors"
FITTED = 24, 1024, 8193
"""The layers, hidden size and labels of the default model, to which `Projection` and `Endings` were fitted."""
UNKNOWN = 0
"""Its label for any sign that it lacks. Banning that would lose the words for which the sign stands."""


def key_of(piece: str) -> str:
    return "".join(letter for letter in folded(piece) if letter.isalnum() or letter in " '")


class AnchoredEncoder(StreamingConformer):
    """A lone word is heard in any language. So until someone has spoken, it follows a sentence of the expected one."""

    def __init__(self, model: ParakeetTdt, run_pass: RunPass) -> None:
        super().__init__(model.conformer, DEPTHS, run_pass)
        self._model = model

    def begin_segment(self, language: str) -> None:
        self.cache.anchor(self._model.anchor(language), reach=LONE)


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
        joins=True,
    )

    def __init__(self, conformer: Encoder, pieces: list[str], network: Transducer) -> None:
        self.conformer, self.network = conformer, network
        self.written = [" -" if piece == "-" else piece for piece in pieces]
        if fitted := (conformer.shape.num_hidden_layers, conformer.shape.hidden_size, len(pieces)) == FITTED:
            self.written[UNKNOWN] = "&"
        self._keys = list(map(key_of, self.written))
        self.identify, self.banned = Identifier(self.languages), cache(self._banned)
        self.anchor = cache(self._anchor)
        decoder = partial(TransducerSearch, network, self.written)
        self.head = Head(
            self._vocabulary,
            PRUNING,
            Rejection(1.5, least_certainty=0.82, sure_confidence=0.95),
            decoder,
            self,
            partial(TwoStarts, decoder),
            scorer=TextScorer(network, pieces),
        )
        if fitted:
            self.head = self.head._replace(projection=Projection.load(), finished=Endings.load().finished)

    def _anchor(self, language: str) -> np.ndarray:
        encoder, audio = StreamingConformer(self.conformer, DEPTHS, run_alone), read_audio(ANCHORS / f"{language}.opus")
        encoder.push(audio)
        encoder.final_pass(audio.size)
        encoder.end_segment(keep=True)
        return encoder.cache.context()

    def anchored(self, audio: Floats, language: str) -> Floats:
        encoder = StreamingConformer(self.conformer, DEPTHS, run_alone)
        encoder.cache.anchor(self.anchor(language), reach=MAX_FRAMES)
        encoder.push(audio)
        return encoder.final_pass(audio.size).values

    def _banned(self, scripts: frozenset[str] | None, figures: bool) -> Ints:
        def is_banned(piece: str) -> bool:
            foreign = scripts is not None and not scripts_in(piece) <= scripts
            return not piece or foreign or (not figures and (piece == "&" or bool(FIGURES.search(piece))))

        return np.setdiff1d(np.flatnonzero([*map(is_banned, self.written)]), self.network.blank).astype(np.int32)

    def _vocabulary(self, settings: LanguageSettings) -> Pieces:
        return Pieces(waiting_graph(self.network), self._keys, settings, LM_SCALE, skips=True)

    def encoder(self, live: bool = False, run_pass: RunPass = run_alone) -> AnchoredEncoder:
        return AnchoredEncoder(self, run_pass)
