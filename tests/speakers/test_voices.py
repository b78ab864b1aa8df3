"""Speaker labels from the real model."""

import json
import wave

import numpy as np
import pytest

from streamasr.audio.ring import Lost
from streamasr.errors import StreamasrError
from streamasr.protocol import Final, Speech
from streamasr.recognition.recognizer import Recognizer
from streamasr.settings import Settings, load_settings
from streamasr.units import RATE
from tests.speakers.two_voices import TALK
from tests.support import (
    FIRST,
    SAYS_FIRST,
    SAYS_SECOND,
    SECOND,
    fed,
    of,
    pcm,
    said,
    streamasr,
)


def saved(path, *channels):
    with wave.open(str(path), "wb") as file:
        file.setparams((len(channels), 2, RATE, 0, "NONE", ""))
        file.writeframes(pcm(np.column_stack(channels)))
    return path


def turns(finals):
    return [(final.speaker, *said([final])) for final in finals if final.words]


def test_a_file_is_labelled_and_split_with_its_words_unchanged(recognizer):
    finals, plain = list(Recognizer(Settings(speakers="auto")).transcribe(TALK)), list(recognizer.transcribe(TALK))
    assert turns(finals)[-2:] == [("1", FIRST), ("2", SECOND)]
    assert [final.utterance for final in finals] == list(range(1, len(plain) + 2))
    assert [word for final in finals for word in final.words] == [word for final in plain for word in final.words]
    assert {final.speaker for final in plain} == {""}


def test_live_each_turn_is_an_utterance_of_its_own(new_stream):
    events = fed(new_stream(live=True, speakers=2), TALK, partials=False)
    finals = of(Final, events)
    assert turns(finals)[-2:] == [("1", FIRST), ("2", SECOND)]
    assert [final.reason for final in finals[-2:]] == ["speaker_change", "endpoint"]
    assert [(event.utterance, getattr(event, "active", None)) for event in of(Speech | Final, events)] == [
        (number, active) for number in range(1, len(finals) + 1) for active in (True, False, None)
    ]


def test_speakers_on_two_channels_are_both_heard_when_they_overlap(tmp_path):
    left, right = (
        np.pad(audio, (at, 5 * RATE - at - audio.size)) for audio, at in [(SAYS_FIRST, RATE), (SAYS_SECOND, 0)]
    )
    files = saved(tmp_path / "call.wav", left, right), saved(tmp_path / "mono.wav", left, left)
    lines = map(
        json.loads, streamasr("transcribe", *files, "--speakers", "channels", "--format", "json").stdout.splitlines()
    )
    assert [(line["speaker"], " ".join(word["word"] for word in line["words"])) for line in lines] == [
        *[("2", SECOND), ("1", FIRST)],
        ("1", FIRST),
    ]


def test_channels_keep_one_clock_through_gaps_and_changes_of_layout():
    blocks = [SAYS_FIRST, Lost(60, "timestamps"), np.column_stack([0 * SAYS_SECOND, SAYS_SECOND])]
    finals = list(Recognizer(Settings(speakers="channels")).transcribe(blocks))
    assert turns(finals) == [("1", FIRST), ("2", SECOND)]
    assert finals[1].start == pytest.approx(SAYS_FIRST.size / RATE + 60, abs=0.3)


def test_a_model_with_no_such_layer_takes_only_channels():
    with pytest.raises(StreamasrError, match="only the default model"):
        Recognizer(Settings(model="sphinx", speakers="auto")).transcribe(SAYS_FIRST)
    by_channel = Recognizer(Settings(model="sphinx", speakers="channels"))
    assert {final.speaker for final in by_channel.transcribe(np.column_stack([0 * SAYS_FIRST, SAYS_FIRST]))} == {"2"}
    with pytest.raises(StreamasrError, match="for files only"):
        by_channel.stream()


def test_the_number_of_speakers_is_checked(tmp_path):
    (tmp_path / "a.toml").write_text("speakers = 2")
    assert load_settings(tmp_path / "a.toml").speakers == 2
    for wrong in 0, "33", "two", "2.5", "":
        with pytest.raises(StreamasrError, match="use off, auto, channels, or 1 to 32"):
            load_settings(speakers=wrong)
