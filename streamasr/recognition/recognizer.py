"""The loaded models, shared by every stream."""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from streamasr.audio.detector import STEP, Detector
from streamasr.audio.files import read_blocks
from streamasr.models.catalogue import fetch_model, load_model
from streamasr.models.model import AcousticModel
from streamasr.protocol import Final
from streamasr.recognition.setup import build_setup, wants_punctuator
from streamasr.recognition.strategy import Knowledge
from streamasr.recognition.stream import Stream
from streamasr.settings import Settings
from streamasr.text.continued import split_at
from streamasr.units import Floats, samples

PATIENCE = samples(1500)
"""Nobody waits for a file's finals, so speech that follows this soon after an endpoint serves as context."""


def fetch_models(settings: Settings) -> None:
    """Download and convert whatever `settings` need and the cache lacks."""
    fetch_model(settings.model)
    if wants_punctuator(settings):
        from streamasr.models.whisper import punctuator

        punctuator.prepare()


class Recognizer:
    """Read-only once made, so any number of threads may each run their own streams on it.

    >>> for final in Recognizer().transcribe("talk.mp3"):
    ...     print(final.start, final.text)

    Each of the `sources` is called with the words of a final's best sentences, and returns what to add to the score.
    """

    def __init__(self, settings: Settings | None = None, sources: Sequence[Knowledge] = ()) -> None:
        settings = settings or Settings()
        self.model: AcousticModel = load_model(settings.model, settings.threads)
        self.setup = build_setup(settings, self.model, sources)
        self._compile_kernels()

    def stream(self, live: bool = True, name: str = "") -> Stream:
        """Return a new stream. One that is not `live` gives no partials and has no latency budget.

        name: how its saved lattices begin; by default, the date and time.
        """
        return Stream(self.model, self.setup, live, name or time.strftime("%Y%m%d-%H%M%S"))

    def transcribe(self, audio: str | Path | Iterable[Floats], name: str = "") -> Iterator[Final]:
        """Yield the finals that have words in a file, or in blocks of 16 kHz mono samples."""
        stream, settings = self.stream(live=False, name=name), self.setup.settings
        # These three describe a whole search, and could not be shared out among the pieces of one.
        stream.patience = 0 if settings.grammar or settings.nbest or settings.lattices else PATIENCE
        blocks = read_blocks(Path(audio)) if isinstance(audio, str | Path) else audio
        numbers = count(1)
        for block in chain([blocks] if isinstance(blocks, np.ndarray) else blocks, [None]):
            for event in stream.flush() if block is None else stream.feed(block):
                if isinstance(event, Final) and event.words:
                    yield from (replace(piece, utterance=next(numbers)) for piece in split_at(event, stream.pauses))

    def _compile_kernels(self) -> None:
        """numba compiles or loads each kernel at its first call, which should not be someone's first word."""
        Detector().push(np.zeros(STEP, np.float32))
        traits, scorer = self.model.traits, self.model.scorer()
        scorer.push(np.zeros(samples(100), np.float32))
        scores = scorer.close(samples(100)).values
        search = traits.decoder(self.setup.spaces["words"], self.setup.pruning)
        search.advance(scores, len(scores))
        if lattice := search.ended():
            self.setup.strategy(lattice, lambda: scores, self.setup.pruning)
