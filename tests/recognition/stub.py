"""A model and a speech detector that need no download. Their audio is a code: each sample's value names its word."""

import numpy as np

from streamasr.audio.detector import STEP
from streamasr.language.vocabulary import Pieces
from streamasr.models.model import Frames, Head, Rejection, Timing
from streamasr.recognition.setup import build_setup, sleeping_setup
from streamasr.recognition.stream import Options, Stream
from streamasr.recognition.transcribers import Tap
from streamasr.search.graph import ctc_graph
from streamasr.search.pruning import Pruning
from streamasr.settings import Settings
from streamasr.units import RATE, samples

WORDS = ["", "red", "green", "blue", "stop", "secret", "oops", "wake", "up", "computer"]
SPELLINGS = [word and f" {word}" for word in WORDS]
FRAME, RIGHT_CONTEXT, SOUND = samples(80), 24, 0.5


def pause(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def noise(seconds):
    """It passes for speech, and holds no word."""
    return pause(seconds) + SOUND


def say(text):
    """Each word takes 0.4 s, of which the model finds it in the first 0.24."""
    return np.concatenate(
        [part for word in text.split() for part in (noise(0.24) + WORDS.index(word) / 100, noise(0.16))]
    )


class StubDetector:
    def push(self, audio):
        return (audio.reshape(-1, STEP).mean(axis=1) > SOUND / 2).astype(np.float32)


class StubEncoder:
    """Partial passes are poor: they hear only the last second's words."""

    def __init__(self, passes):
        self._passes = passes
        self.end_segment(keep=False)

    def begin_segment(self, language):
        pass

    def push(self, audio):
        self._audio.append(audio)

    def _scores(self, end):
        self._audio = [audio := np.concatenate(self._audio)]
        middles = audio[self._settled * FRAME + FRAME // 2 : end : FRAME]
        return np.where(np.eye(len(WORDS))[(100 * (middles - SOUND)).round().clip(0).astype(int)], 0, -20).astype("f")

    def partial_pass(self, quick):
        self._passes.append("partial")
        scores = self._scores(None)
        scores[:-12] = np.where(np.arange(len(WORDS)), -20, 0)
        return Frames(scores, 0)

    def final_pass(self, end):
        self._passes.append("final")
        scores = self._scores(end)
        assert len(scores) * FRAME <= StubModel.timing.window + FRAME
        settled = max(0, len(scores) - RIGHT_CONTEXT)
        self._settled += settled
        return Frames(scores, settled)

    def end_segment(self, keep):
        self._audio, self._settled = [], 0


class StubModel:
    timing = Timing(FRAME, samples(10_000), samples(4000), samples(400), samples(1500), True, 0, samples(160))
    head = Head(
        lambda settings: Pieces(ctc_graph(SPELLINGS, 0), SPELLINGS, settings), Pruning(14.0, 64, 8.0), Rejection(5)
    )

    def __init__(self):
        self.passes = []

    def encoder(self, live=False, run_pass=None):
        return StubEncoder(self.passes)


def stub_settings(**settings):
    return Settings(punctuation=False, capitals=False, latency_budget=60_000, **settings)


def stub_stream(live=True, reads_on=False, **settings):
    setup = build_setup(stub_settings(**settings), StubModel())
    return Stream(setup, Options("stub", live, reads_on, new_detector=StubDetector))


def sleep(stream, **settings):
    return stream.sleep("wake up", sleeping_setup(stub_settings(**settings), stream.setup.model, "wake up"))


def open_tap(stream, emit, fail=None, partials=True, **settings):
    def reraise(error):
        raise error

    setup = build_setup(stub_settings(**settings), stream.setup.model).without_keywords()
    stream.open_tap(tap := Tap(setup, "tap", partials, emit, fail or reraise))
    return tap
