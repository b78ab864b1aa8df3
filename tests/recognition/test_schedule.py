import pytest

from streamasr.protocol import Final, Partial, Word
from streamasr.recognition.stability import count_stable
from tests.recognition.stub import noise, pause, say, stub_stream
from tests.support import fed, of, said

SENTENCE = say("red green blue " * 3)


def passes(stream, *audio, **options):
    fed(stream, *audio, **options)
    return stream.setup.model.passes


@pytest.mark.parametrize(("preset", "count"), [("battery", 4), ("balanced", 9), ("fastest", 18)])
def test_a_preset_sets_the_pace_of_partial_passes(preset, count):
    assert passes(stub_stream(preset=preset), SENTENCE) == ["partial"] * count


def test_with_no_listener_there_is_one_final_pass_and_it_is_made_before_the_endpoint():
    stream = stub_stream()
    assert passes(stream, SENTENCE, pause(0.3), partials=False) == ["final"]
    assert of(Final, fed(stream, pause(5)))
    assert stream.setup.model.passes == ["final"]


def test_stale_audio_gets_no_partial_pass():
    stream = stub_stream()
    assert not of(Partial, stream.feed(SENTENCE, lag=5.0))
    assert of(Partial, stream.feed(say("red")))


def test_a_file_is_encoded_across_its_endpoints_and_keeps_them():
    stream = stub_stream(live=False, reads_on=True)
    events = fed(stream, say("red green"), pause(0.8), say("blue"), pause(1.2), say("stop"), pause(3))
    assert said(of(Final, events)) == ["red green", "blue", "stop"]
    assert stream.setup.model.passes == ["final"]


@pytest.mark.parametrize("live", [True, False])
def test_sound_with_no_words_ends_an_utterance_whoever_listens(live):
    audio = [part for word in ("red green", "blue", "stop") for part in (say(word), noise(7))]
    alone, watched = (of(Final, fed(stub_stream(live), *audio, pause(1), partials=wanted)) for wanted in (False, True))
    assert alone == watched
    assert said(alone) == ["red green", "blue", "stop"]


@pytest.mark.parametrize("live", [True, False])
def test_a_complete_command_ends_early(live, tmp_path):
    (tmp_path / "commands").write_text("stop\nred\nred green")
    stream = stub_stream(live, grammar=str(tmp_path / "commands"), endpoint=2000)
    events = fed(stream, say("stop"), pause(0.4), say("red"), pause(0.4), say("green"), pause(3))
    assert said(of(Final, events)) == ["stop", "red green"]


@pytest.mark.parametrize(
    ("before", "confidence", "heard", "stable"),
    [("a b", 1, 3, 2), ("a c", 1, 9, 1), ("a b", 1, 2, 1), ("a b", 0.7, 3, 0), ("a b", 0.1, 5, 1), ("", 1, 9, 0)],
)
def test_a_word_is_stable_once_it_is_old_or_sure_enough(before, confidence, heard, stable):
    def words(text):
        return [Word(word, start, start + 1, confidence) for start, word in enumerate(text.split())]

    assert count_stable(words("a b"), words(before), heard) == stable
