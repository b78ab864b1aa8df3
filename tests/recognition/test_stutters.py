import numpy as np

from streamasr.protocol import Final, Word
from streamasr.recognition.stutters import before_stutter, stutters, without_stutters
from streamasr.units import RATE
from tests.recognition.stub import WORDS, StubEncoder, pause, say, stub_stream
from tests.support import fed, of, said


def test_only_repeats_that_had_no_time_are_stutters():
    def found(*words):
        return bool(list(stutters([Word(*word, 1) for word in words], 0, 5 * RATE)))

    assert found(*(("no", at / 12, (at + 1) / 12) for at in range(5)))
    assert not found(*(("no", at / 4, (at + 1) / 4) for at in range(5)))
    assert found(("8444444433", 0, 1.1))
    assert not found(("8444444433", 0, 2.6), ("1000000", 2.6, 3.1))


def test_a_partial_ends_before_a_stutter_and_the_word_that_leads_into_it():
    calm = [Word(word, at, at + 0.5, 1) for at, word in enumerate(["well", "no", "no", "yeah"])]
    assert before_stutter(calm) == calm
    assert before_stutter([*calm, *[Word("no", 4, 4, 1)] * 40]) == calm[:3]


def test_a_stutter_is_heard_again_on_its_own(monkeypatch):
    stream, plain = stub_stream(live=False), StubEncoder._scores

    def stuttering(encoder, end):
        """The stream's own encoder writes "green" in every second frame of the pause after it."""
        scores = plain(encoder, end)
        if (
            encoder is stream._encoding._encoder
            and (green := np.flatnonzero(scores[:, WORDS.index("green")] == 0)).size
        ):
            scores[green[-1] + 2 : green[-1] + 8 : 2] = scores[green[-1]]
        return scores

    monkeypatch.setattr(StubEncoder, "_scores", stuttering)
    monkeypatch.setattr(
        "streamasr.recognition.stutters.FASTEST", 0.5
    )  # CTC needs a blank between repeats, so it stutters slowly.
    audio = say("red green"), pause(0.4), say("blue"), pause(1)
    assert said(of(Final, fed(stream, *audio))) == ["red green blue"]
    assert stream.setup.model.passes == ["final", "final"]


def test_a_keyword_that_the_model_stutters_counts_once_and_one_said_twice_twice():
    stuttered = [*[Word("computer", 0, 0, 1)] * 9, Word("computer", 0, 0.2, 1), Word("computer", 0.3, 1, 1)]
    twice = [Word("computer", 0, 0.6, 1), Word("computer", 0.7, 1.3, 1)]
    assert without_stutters(stuttered) == stuttered[-1:]
    assert without_stutters(twice) == twice
