"""Commands that are obeyed only as they were said, and turns, on the real model."""

from pathlib import Path

import numpy as np
import pytest

from streamasr.protocol import Final, Speech, Turn, Word
from streamasr.recognition.recognizer import Recognizer
from streamasr.recognition.turn_cues import confirms_speech
from streamasr.settings import Settings
from streamasr.units import RATE
from tests.support import AUDIO, SAYS_FIRST, fed, of, quiet, said, speech

HOME = str(Path(__file__).parents[2] / "config/examples/home.gram")


def timed(stream, *parts):
    audio = np.concatenate(parts)
    return [(stream.seconds, event) for at in range(0, audio.size, 320) for event in stream.feed(audio[at : at + 320])]


@pytest.mark.parametrize("name", ["dont", "did_you", "ninety"])
def test_a_command_with_a_word_more_or_another_word_is_rejected(new_stream, name):
    (final,) = of(Final, fed(new_stream(grammar=HOME), speech(name, pause=2.2)))
    assert (final.reason, final.text) == ("rejected", "")


@pytest.mark.parametrize(("name", "obeyed"), [("light", ["turn on the kitchen light"]), ("dont", [])])
def test_a_false_start_does_not_take_a_commands_first_word_with_it(name, obeyed):
    audio = np.concatenate([speech("yes", pause=0)[2000:3300] / 20, quiet(0.6), speech(name)])
    commands = Recognizer(Settings(grammar=HOME))
    assert said(commands.transcribe(audio)) == obeyed


def test_fillers_pass_and_built_in_rules_give_their_values(new_stream):
    finals = of(Final, fed(new_stream(grammar=HOME), speech("um_light", "heating", "remind")))
    assert [(final.rule, final.values) for final in finals] == [
        ("light", []),
        ("heat", [21]),
        ("reminder", ["call Peter on Friday"]),
    ]
    assert [final.text for final in finals[::2]] == ["turn on the kitchen light", "remind me to call Peter on Friday"]


def test_an_unfinished_command_waits_up_to_two_seconds(new_stream):
    first, rest = speech("timer", pause=0), speech("minutes", pause=0)
    events = fed(new_stream(live=True, grammar=HOME), first, quiet(0.9), rest, quiet(1))
    assert [final.text for final in of(Final, events)] == ["set a timer for ten minutes"]
    assert [turn.text for turn in of(Turn, events)] == ["", "set a timer for ten minutes"]
    (at,) = (at for at, event in timed(new_stream(live=True, grammar=HOME), first, quiet(3)) if event.topic == "final")
    assert at - first.size / RATE == pytest.approx(2, abs=0.2)


def test_a_turn_begins_on_words_and_ends_before_the_final_of_a_finished_sentence(new_stream):
    audio = speech("question", pause=0)
    events = timed(new_stream(live=True), quiet(0.5), audio, quiet(1))
    (began, start), (ended, end), (_, final) = (pair for pair in events if isinstance(pair[1], Turn | Final))
    assert (start.active, end.active, end.text) == (True, False, "Where did you put the keys?")
    assert began < 0.5 + 0.65
    assert ended < 0.5 + audio.size / RATE + 0.4
    assert (end.start, end.end) == (final.start, final.end)


@pytest.mark.parametrize("name", ["invoice", "light", "remind", "heating"])
def test_a_sentence_ends_its_turn_at_once_and_half_of_it_does_not(recognizer, new_stream, name):
    audio = speech(name, pause=0)
    words = [word for final in recognizer.transcribe(speech(name)) for word in final.words]
    for part, ends in (audio, True), (audio[: round(words[2].start * RATE)], False):
        turns = of(Turn, fed(new_stream(live=True), part, quiet(0.4 if ends else 1), partials=False))
        assert any(not turn.active for turn in turns) == ends


def test_a_keyword_comes_as_the_pause_after_it_begins(new_stream, tmp_path):
    (tmp_path / "keywords").write_text("kitchen light")
    audio, stream = speech("light", pause=0), new_stream(live=True, keywords=str(tmp_path / "keywords"))
    (at,) = (at for at, event in timed(stream, audio, quiet(1)) if event.topic == "keyword")
    assert at - audio.size / RATE < 0.3


def test_a_turn_lasts_through_a_hesitation(new_stream):
    events = fed(new_stream(live=True), speech("thinking", pause=1.2), speech("paris", pause=2.2))
    assert len(of(Final, events)) == 2
    assert [turn.text for turn in of(Turn, events)] == ["", "I think we should send it to the office in Paris."]


def test_an_unfinished_turn_ends_after_two_seconds_or_at_a_flush_and_a_cancelled_one_has_no_text(new_stream):
    audio = speech("thinking", pause=0)
    (at, turn) = [pair for pair in timed(new_stream(live=True), audio, quiet(3)) if isinstance(pair[1], Turn)][-1]
    assert (turn.active, at - turn.end) == (False, pytest.approx(2, abs=0.03))
    for command, text in ("flush", turn.text), ("cancel", ""):
        fed(stream := new_stream(live=True), audio, quiet(0.8))
        assert [(turn.active, turn.text) for turn in of(Turn, getattr(stream, command)())] == [(False, text)]


def test_sound_that_passes_for_speech_begins_no_turn(new_stream):
    rng, backwards = np.random.default_rng(0), np.tile(AUDIO[::-1], 2)
    babble = sum(backwards[at : at + 2 * RATE] for at in rng.integers(0, AUDIO.size, 12)) / 30
    events = fed(new_stream(live=True), quiet(0.5), babble, quiet(2.5))
    assert of(Speech, events)
    assert not of(Turn, events)


def test_a_turn_holds_nothing_from_before_the_wake_phrase(new_stream):
    events = fed(new_stream(live=True, wake="hey jarvis"), speech("question", "jarvis"), quiet(1))
    assert [turn.text.lower().rstrip(".") for turn in of(Turn, events)] == ["", "turn on the kitchen light"]


def test_one_doubtful_word_does_not_hold_back_a_turn():
    words = [Word(word, 0, 0, sure) for word, sure in [("mister", 1), ("quilter", 0.4), ("is", 1), ("here", 1)]]
    assert confirms_speech(words, clear=False)
    assert not confirms_speech(words[1:2], clear=True)


@pytest.mark.parametrize("name", ["invoice", "paris"])
def test_a_quiet_voice_after_a_loud_one_begins_its_turn_at_once(new_stream, name):
    stream = new_stream(live=True, latency_budget=60_000)
    fed(stream, SAYS_FIRST, quiet(1), partials=False)
    assert [turn.active for turn in of(Turn, fed(stream, speech(name, pause=0)[:9000] / 20))] == [True]
