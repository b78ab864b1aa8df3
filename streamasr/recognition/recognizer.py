"""The loaded models, shared by every stream."""

import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from streamasr.audio.detector import STEP, Detector
from streamasr.audio.files import read_timed
from streamasr.audio.ring import Lost
from streamasr.language.rescoring import Knowledge
from streamasr.models.catalogue import load_model
from streamasr.models.model import AcousticModel
from streamasr.protocol import Final
from streamasr.recognition.gate import Gate
from streamasr.recognition.recording import Recording, open_recording
from streamasr.recognition.setup import build_setup
from streamasr.recognition.stream import Options, Stream
from streamasr.search.space import Earlier
from streamasr.settings import Settings
from streamasr.units import Floats, samples

DATED = "%Y%m%d-%H%M%S"


def heard(recording: Recording, blocks: Iterable[Floats | Lost]) -> Iterator[Final]:
    for block in blocks:
        yield from recording.feed(block)
    yield from recording.finish()


class Recognizer:
    """Read-only once made, so any number of threads may each run their own streams on it.

    >>> for final in Recognizer().transcribe("talk.mp3"):
    ...     print(final.start, final.text)

    Each of the `sources` is called with the words of a final's best sentences, and returns what to add to the score.
    """

    def __init__(self, settings: Settings | None = None, sources: Sequence[Knowledge] = ()) -> None:
        self.settings = settings = settings or Settings()
        self.model: AcousticModel = load_model(settings.model, settings.threads)
        self.setup = build_setup(settings, self.model, sources)
        self._compile_kernels()

    def stream(self, live: bool = True, name: str = "", gate: Gate | None = None) -> Stream:
        """Return a new stream. One that is not `live` gives no partials and has no latency budget.

        name: how its saved lattices begin; by default, the date and time.
        """
        return Stream(self.setup, Options(name or time.strftime(DATED), live), gate)

    def transcribe(self, audio: str | Path | Iterable[Floats | Lost], name: str = "") -> Iterator[Final]:
        """Yield the finals that have words in a file, or in blocks of 16 kHz mono samples.

        With `speakers`, they all come at the end. For its `channels`, blocks are (samples, channels).
        """
        recording = open_recording(self.setup, Options(name or time.strftime(DATED)))
        if isinstance(audio, str | Path):
            audio = read_timed(Path(audio), self.settings.track, apart=self.settings.speakers == "channels")
        finals = heard(recording, [audio] if isinstance(audio, np.ndarray) else audio)
        return (replace(final, utterance=number) for number, final in enumerate(finals, 1))

    def _compile_kernels(self) -> None:
        """numba compiles or loads each kernel at its first call, which should not be someone's first word."""
        Detector().push(np.zeros(STEP, np.float32))
        encoder = self.model.encoder()
        encoder.begin_segment(self.setup.language)
        encoder.push(np.zeros(samples(100), np.float32))
        frames = encoder.final_pass(samples(100)).values
        head, space, pruning = self.model.head, self.setup.spaces.words, self.setup.pruning
        search = head.decoder(space, pruning)
        search.advance(frames, len(frames))
        if head.following:
            head.following(space, pruning, Earlier(search, 0))
        if head.scorer:
            head.scorer.posterior(frames, "", "a")
        if lattice := search.ended():
            self.setup.strategy(lattice, lambda: frames, pruning)
