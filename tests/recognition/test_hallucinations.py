from pathlib import Path

import numpy as np
import pytest

from streamasr.audio.files import read_audio
from streamasr.audio.segmenter import Voicing
from streamasr.protocol import Word
from streamasr.recognition.hallucinations import had_time, is_hallucination, is_surely_said, without_run_on
from streamasr.search.lattice import Lattice, Span
from streamasr.units import RATE, samples
from tests.support import said


@pytest.mark.parametrize(
    ("text", "confidence", "sound_ms", "certainty", "dropped"),
    [
        ("um mm", 0.2, 500, 1, True),
        ("mm mm mm", 1, 500, 0.9, True),
        ("okay", 1, 500, 0.5, True),
        ("mm mm and", 1, 500, 0.5, True),
        ("and", 0.2, 500, 0.9, True),
        ("to", 0.2, 500, 1, False),
        ("yeah", 0.9, 2400, 0.95, True),
        ("yeah", 0.9, 2400, 1, False),
        ("no", 0.4, 500, 1, False),
        ("no", 0.9, 500, 0.7, False),
        ("zorvanik", 0.2, 500, 1, False),
        ("a faint sentence", 1, 500, 0.5, False),
        ("yeah yeah yeah", 1, 40, 0.45, True),
        ("no no no", 1, 2000, 0.9, False),
        ("субтитры сделал dimatorzok", 1, 1500, 1, True),
        ("субтитры сделал переводчик", 1, 1500, 1, False),
    ],
)
def test_only_hums_and_faint_scraps_are_dropped(text, confidence, sound_ms, certainty, dropped):
    words = [Word(word, 0, 0, confidence) for word in text.split()]
    assert is_hallucination(words, Voicing(samples(sound_ms), certainty), least_certainty=0.6) == dropped


@pytest.mark.parametrize(("deficit", "expected"), [(0.5, "we are done."), (3.0, "we are done, but")])
def test_a_word_that_begins_too_late_must_earn_its_place(deficit, expected):
    def spans(text):
        return [Span(0, word, 5 * at, 5 * at + 2) for at, word in enumerate(text.split())]

    lattice = Lattice.from_sentences([(spans("we are done, but"), 0.0), (spans("we are done."), -deficit)])
    assert " ".join(span.word for span in without_run_on(lattice, range(13, 99)).best) == expected
    assert without_run_on(lattice, range(16, 99)) == lattice


def test_a_sure_word_is_kept_in_noise_that_hides_it_from_the_detector(recognizer):
    word = read_audio(Path(__file__).parents[1] / "speech/yes.opus")
    noise = np.random.default_rng(0).standard_normal(word.size + 2 * RATE).astype(np.float32) * word.std()
    assert said(recognizer.transcribe(np.pad(word, RATE) + noise)) == ["yes"]


@pytest.mark.parametrize(("text", "confidence"), [("okay", 1), ("mm and", 1), ("and", 0.4)])
def test_what_the_model_makes_of_music_is_never_sure(text, confidence):
    assert not is_surely_said([Word(word, 0, 0, confidence) for word in text.split()], 0.95)


@pytest.mark.parametrize(
    ("text", "seconds", "enough"),
    [("computer", 0.24, False), ("computer", 0.45, True), ("stop", 0.24, True), ("hey jarvis", 0.3, False)],
)
def test_a_keyword_takes_time_to_say(text, seconds, enough):
    assert had_time([Word(word, 2.0, 2.0 + seconds, 1.0) for word in text.split()]) == enough
