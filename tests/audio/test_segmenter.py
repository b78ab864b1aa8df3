from functools import reduce

import pytest

from streamasr.audio.segmenter import Activity, Evidence, Segmenter
from streamasr.units import samples


def after(*runs):
    """runs: each a probability, and for how many milliseconds it lasts."""
    return reduce(Activity.after, [probability for probability, ms in runs for _ in range(ms // 20)], Activity())


@pytest.mark.parametrize(
    ("runs", "speaking"),
    [([(0.9, 20)], False), ([(0.9, 40)], True), ([(0.35, 500)], False), ([(0.9, 40), (0.35, 500)], True)],
)
def test_it_takes_more_to_start_speech_than_to_keep_it_going(runs, speaking):
    assert after((0, 1000), *runs).speaking == speaking


def test_doubtful_sound_beside_speech_is_given_to_the_model_and_decides_nothing():
    assert after((0, 1000), (0.1, 400), (0.9, 40)).audio_start == samples(1000 - 320)
    ended = after((0.9, 1000), (0.1, 200), (0, 600))
    assert (ended.audio_end, ended.silence) == (samples(1200 + 240), samples(800 + 40))


@pytest.mark.parametrize(
    ("evidence", "reason", "held"),
    [
        (Evidence(samples(29_980), samples(480), samples(2480), may_end=True), None, None),
        (Evidence(silence=samples(500), may_end=True), "endpoint", None),
        (Evidence(silence=samples(1980)), None, None),
        (Evidence(silence=samples(2000)), "endpoint", None),
        (Evidence(silence=samples(220), complete=True), None, None),
        (Evidence(silence=samples(240), complete=True), "endpoint", None),
        (Evidence(wordless=samples(2500)), "endpoint", None),
        (Evidence(length=samples(30_000)), "max_length", "max_length"),
    ],
)
def test_the_rules_that_end_an_utterance(evidence, reason, held):
    segmenter = Segmenter(samples(500))
    assert (segmenter.ending(evidence), segmenter.ending(evidence, held=True)) == (reason, held)
