import gc
import weakref

import numpy as np
import pytest
import soxr

from streamasr.errors import StreamasrError
from streamasr.models.parakeet.tdt import AnchoredEncoder
from streamasr.protocol import Final, Partial, Speech
from streamasr.recognition.recognizer import Recognizer
from streamasr.settings import Settings
from streamasr.units import RATE
from tests.support import AUDIO, FIRST, SAYS_FIRST, SAYS_SECOND, SECOND, fed, of, quiet, said, speech

BOTH = f"{FIRST} {SECOND}"


def test_partials_grow_into_a_final_that_does_not_depend_on_them(new_stream):
    audio = AUDIO, quiet(1)
    events = fed(new_stream(live=True), *audio)
    unwatched = fed(new_stream(live=True), *audio, block=7777, partials=False)
    assert of(Speech | Final, unwatched) == of(Speech | Final, events)
    assert not of(Partial, unwatched)
    assert said(of(Final, events)) == [FIRST, SECOND]
    first = [event for event in of(Speech | Partial | Final, events) if event.utterance == 1]
    assert [event.topic for event in (*first[:2], *first[-2:])] == ["speech", "partial", "speech", "final"]
    assert len(first[1].words) < 4
    assert max(partial.stable for partial in of(Partial, first)) > 3
    for partial in of(Partial, first):
        assert [word.word for word in partial.words[: partial.stable]] == FIRST.split()[: partial.stable]


@pytest.mark.parametrize(("pause", "endpoint", "split"), [(0.3, 500, 0), (0.8, 500, 1), (0.8, 1200, 0), (2, 1200, 1)])
def test_pauses_split_by_the_endpoint_setting(new_stream, pause, endpoint, split):
    events = fed(new_stream(endpoint=endpoint), SAYS_FIRST, quiet(pause), SAYS_SECOND, quiet(2))
    assert said(of(Final, events)) == ([FIRST, SECOND] if split else [BOTH])


@pytest.mark.parametrize(("pause", "expected"), [(0.3, [BOTH]), (0.8, [FIRST, SECOND]), (3, [FIRST, SECOND])])
def test_files_are_split_by_the_same_setting(recognizer, pause, expected):
    finals = list(recognizer.transcribe([SAYS_FIRST, quiet(pause), SAYS_SECOND, quiet(1)]))
    assert said(finals) == expected
    assert [(final.utterance, final.reason) for final in finals] == [(n + 1, "endpoint") for n in range(len(expected))]


def test_speech_from_the_first_sample_to_the_last_is_whole(recognizer):
    assert said(recognizer.transcribe(SAYS_FIRST)) == [FIRST]


@pytest.mark.parametrize(("name", "first"), [("invoice", "the invoice"), ("light", "turn on")])
def test_a_false_start_does_not_take_the_first_word_with_it(recognizer, name, first):
    blip = speech("yes", pause=0)[2000:3300] / 20
    (text,) = said(recognizer.transcribe(np.concatenate([blip, quiet(0.6), speech(name)])))
    assert text.startswith(first)


def test_a_long_utterance_is_cut_between_words(recognizer):
    finals = list(recognizer.transcribe([SAYS_FIRST, quiet(0.1), SAYS_SECOND, quiet(0.15)] * 6))
    assert [final.reason for final in finals] == ["max_length", "flush"]
    assert 26 < finals[0].end <= 30
    assert " ".join(said(finals)) == " ".join([BOTH] * 6)


def test_zeros_and_noise_give_no_words_and_do_no_harm(recognizer):
    hiss, zeros = quiet(10) * 100, np.zeros(120 * RATE, np.float32)
    clicks = hiss * (np.arange(hiss.size) % 3000 < 200)
    (final,) = recognizer.transcribe([hiss, clicks, zeros, SAYS_FIRST, zeros])
    assert said([final]) == [FIRST]
    assert (final.start, final.end) == pytest.approx((140, 140 + SAYS_FIRST.size / RATE), abs=0.2)


@pytest.mark.parametrize("spoil", [lambda x: x / 300, lambda x: (x * 20).clip(-1, 1), lambda x: x / 4 + 0.4])
def test_quiet_clipped_and_offset_audio_is_recognised(recognizer, spoil):
    assert said(recognizer.transcribe(spoil(AUDIO))) == [FIRST, SECOND]


def test_cancel_leaves_an_empty_final_and_a_clean_slate(new_stream):
    stream = new_stream()
    events = fed(stream, SAYS_FIRST, quiet(0.2)) + stream.cancel() + fed(stream, quiet(1), SAYS_SECOND, quiet(1))
    assert [(final.reason, said([final])) for final in of(Final, events)] == [("cancelled", []), ("endpoint", [SECOND])]


def test_times_stay_exact_after_thirty_days(new_stream):
    early, late, month = new_stream(), new_stream(), 30 * 86_400
    late.skip(month)
    (a,), (b,) = (of(Final, fed(stream, quiet(1), SAYS_FIRST, quiet(1))) for stream in (early, late))
    assert [word.start + month for word in a.words] == pytest.approx([word.start for word in b.words], abs=1e-3)


def test_alternatives_differ_and_start_with_the_best(new_stream):
    (final,) = of(Final, fed(new_stream(nbest=3), SAYS_SECOND, quiet(1)))
    texts, scores = zip(*((other.text, other.score) for other in final.alternatives), strict=True)
    assert texts[0] == SECOND
    assert len(set(texts)) == 3
    assert list(scores) == sorted(scores, reverse=True)


@pytest.mark.parametrize("audio", [np.zeros(100, np.int16), np.zeros((100, 2), np.float32)])
def test_audio_of_the_wrong_kind_is_refused(new_stream, audio):
    with pytest.raises(StreamasrError, match="one channel of floats"):
        new_stream().feed(audio)


def test_finals_in_a_babble_do_not_depend_on_who_listens(new_stream):
    talk = speech("question", "light", "invoice", pause=3.5)
    babble = sum(np.roll(np.resize(AUDIO[::-1], talk.size), shift) for shift in range(0, 120_000, 15_000)) / 25
    alone, watched = (
        of(Final, fed(new_stream(live=True, latency_budget=60_000), talk + babble, quiet(1), partials=wanted))
        for wanted in (False, True)
    )
    assert alone == watched
    assert all(phrase in " ".join(said(alone)) for phrase in ("the keys", "kitchen light", "twenty five dollars"))


def test_an_hmms_finals_do_not_depend_on_its_passes():
    sphinx = Recognizer(Settings(model="sphinx", latency_budget=60_000))
    alone, watched = (
        of(Final, fed(sphinx.stream(), AUDIO, quiet(1), block=block, partials=wanted))
        for block, wanted in ((9999, False), (320, True))
    )
    assert [(word.word, word.start, word.end) for final in alone for word in final.words] == [
        (word.word, word.start, word.end) for final in watched for word in final.words
    ]
    assert "computer" in alone[1].text
    stream = sphinx.stream()
    events = stream.feed(AUDIO[:16_300]) + stream.cancel() + stream.feed(AUDIO[16_300:16_320]) + stream.flush()
    assert [final.reason for final in of(Final, events)] == ["cancelled", "no_speech"]


def test_asking_for_alternatives_leaves_the_best_words_as_they_are(recognizer):
    audio = speech("thinking", "paris", "two", "name", pause=0.7)
    plain, listed = (list(one.transcribe(audio)) for one in (recognizer, Recognizer(Settings(nbest=5))))
    assert [final.words for final in plain] == [final.words for final in listed]
    assert [final.alternatives[0].text for final in listed] == said(plain)


def test_a_flush_inside_a_word_gives_no_word_twice(new_stream):
    for at in range(8000, SAYS_SECOND.size - 4000, 3300):
        stream = new_stream(punctuation=False, capitals=False)
        events = stream.feed(SAYS_SECOND[:at]) + stream.flush() + stream.feed(SAYS_SECOND[at:]) + stream.flush()
        words = " ".join(said(of(Final, events))).split()
        assert len(set(words)) == len(words)
        assert set(SECOND.split()) <= set(words)


@pytest.mark.parametrize("live", [False, True])
def test_a_quiet_voice_on_a_telephone_is_heard_between_loud_ones(new_stream, live):
    faint = soxr.resample(soxr.resample(speech("invoice", pause=0.1), RATE, 5000), 5000, RATE) / 16
    audio = np.concatenate([SAYS_FIRST, quiet(0.1), faint, SAYS_SECOND])
    events = fed(new_stream(live), audio + quiet(20)[: audio.size], quiet(1), partials=False)
    assert "the invoice comes to twenty five dollars" in " ".join(said(of(Final, events)))


def test_a_closed_stream_is_freed_without_the_collector(new_stream):
    stream = new_stream(live=True, nbest=2)
    fed(stream, SAYS_FIRST, quiet(1), SAYS_SECOND)
    gone = weakref.ref(stream._encoding)
    gc.disable()
    try:
        del stream
        assert gone() is None
    finally:
        gc.enable()


@pytest.mark.parametrize(("seconds", "goes_on"), [(1.5, True), (9, False)])
def test_a_live_segment_reads_on_only_after_an_unfinished_sentence(new_stream, seconds, goes_on):
    stream = new_stream(live=True)
    fed(stream, SAYS_FIRST[: int(seconds * RATE)], quiet(1), partials=False)
    assert stream._encoding.running == goes_on


@pytest.mark.parametrize(
    ("names", "text"),
    [
        (("light", "paris"), "turn on the kitchen light the office in paris"),
        (("question", "timer"), "where did you put the keys set a timer for"),
    ],
)
def test_speech_after_a_long_pause_in_a_held_utterance_is_kept(new_stream, names, text):
    stream = new_stream(live=True)
    stream.hold(True)
    assert said(of(Final, fed(stream, speech(*names, pause=2.5), partials=False) + stream.flush())) == [text]


@pytest.mark.parametrize("held", [False, True])
def test_speech_at_which_the_model_falls_silent_is_heard_after_the_anchor(new_stream, recognizer, monkeypatch, held):
    nothing = recognizer.model.anchored(quiet(2), "en")[12]
    monkeypatch.setattr(AnchoredEncoder, "_finished", lambda _, values: np.tile(nothing, (len(values), 1)))
    stream = new_stream(live=True)
    stream.hold(held)
    events = fed(stream, quiet(0.5), SAYS_FIRST, quiet(2.5), SAYS_SECOND, quiet(1), partials=False) + stream.flush()
    assert said(of(Final, events)) == ([BOTH] if held else [FIRST, SECOND])


def test_sound_that_gives_no_words_is_heard_again_only_once_while_held(new_stream, recognizer, monkeypatch):
    nothing, tries = recognizer.model.anchored(quiet(2), "en")[12], []
    monkeypatch.setattr(AnchoredEncoder, "_finished", lambda _, values: np.tile(nothing, (len(values), 1)))
    monkeypatch.setattr("streamasr.recognition.transcriber.recover", lambda *arguments: tries.append(arguments))
    stream = new_stream(live=True)
    stream.hold(True)
    fed(stream, SAYS_FIRST, SAYS_SECOND, SAYS_FIRST, partials=False)
    assert len(tries) == 1
