"""Paragraphs and subtitles, from finals with made-up times."""

import io
import re
import time
from itertools import pairwise

import av
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from streamasr.protocol import Final, Word
from streamasr.text.continued import join_continued
from streamasr.text.formats.cues import cues
from streamasr.text.formats.cutting import Layout
from streamasr.text.formats.paragraphs import paragraphs
from streamasr.text.formats.subtitles import subtitles


def final(text, start=0.0, pace=0.3, **fields):
    """A word every `pace` seconds. An underscore is a word with nothing written, and a number in brackets a pause."""
    words = []
    for written in text.split(" "):
        if written.startswith("["):
            start += float(written[1:-1])
        else:
            words.append(Word(written.lower(), start, start := start + pace, 1.0, written.strip("_")))
    written = " ".join(word.written for word in words if word.written)
    return Final(1, "endpoint", words[0].start, words[-1].end, written, words, **fields)


def texts(*finals, **layout):
    return [cue.text for cue in cues(finals, Layout(**layout))]


def lines(*finals, **layout):
    return "\n".join(texts(*finals, **layout)).split("\n")


def read_by_ffmpeg(finals, vtt=False):
    data = "".join(f"{block}\n" for block in subtitles(finals, vtt)).encode()
    with av.open(io.BytesIO(data), format="webvtt" if vtt else "srt") as container:
        return [(cue.pts, cue.pts + cue.duration, bytes(cue).decode()) for cue in container.demux() if cue.size]


def test_a_short_word_stays_long_enough_to_read():
    assert read_by_ffmpeg([final("Yes.", 1, pace=0.24)]) == [(1000, 1840, "Yes.")]


def test_fast_speech_stays_until_it_is_read_or_the_next_cue_comes():
    fast = final("Thirty characters to be read!!", pace=0.2)
    assert read_by_ffmpeg([fast])[0][:2] == (0, 2000)
    assert read_by_ffmpeg([fast, final("And here is the next.", 1.5)])[0][:2] == (0, 1500)


@pytest.mark.parametrize(
    "finals",
    [[final("Yes [2.3] No.")], [final("Yes"), final("No.", 2.6, continues=True, joined=["Yes", "No."])]],
)
def test_no_cue_spans_a_long_pause(finals):
    assert texts(*finals) == ["Yes", "No."]


def test_a_cue_that_the_next_speaker_cuts_short_begins_early():
    finals = final("Did it hurt at all?", speaker="1"), final("No.", 2.2, speaker="2"), final("Good.", 2.5, speaker="1")
    assert [cue[:2] for cue in read_by_ffmpeg(finals)] == [(0, 1660), (1660, 2500), (2500, 3567)]


def test_sentences_share_a_cue_only_if_one_would_flash_by():
    assert texts(final("Where is it? In my arm.")) == ["Where is it?", "In my arm."]
    assert texts(final("Okay. Where is it?")) == ["Okay. Where is it?"]


def test_a_long_sentence_breaks_at_its_clauses():
    said = (
        "When the last train had left the station, we walked back along the river, and nobody said a word until dawn."
    )
    assert lines(final(said)) == re.split("(?<=,) ", said)


@pytest.mark.parametrize("length", range(24, 50, 5))
@pytest.mark.parametrize(
    ("language", "said", "phrases"),
    [
        ("", "The letter that was sent to Mr. Carker by Dr. Ada Moss lay on the table", "to Mr. Carker|Dr. Ada Moss"),
        ("en", "We read a book by J. R. Hartley in New York on March 3rd", "a book|J. R. Hartley|New York|March 3rd"),
        ("de", "Wir fahren am 3. März mit dem Zug von Frau Weber in die Stadt", "am 3. März|mit dem Zug|Frau Weber"),
        ("fr", "Tu as vraiment laissé les clés de la voiture dans le jardin ?", "de la voiture|dans le jardin ?"),
        ("pl", "Wczoraj wieczorem pojechaliśmy do miasta na koncert z przyjaciółmi", "do miasta|na koncert|z przy"),
    ],
)
def test_names_and_phrases_stay_on_one_line(language, said, phrases, length):
    spoken = final(said.replace(" ?", "?"), language=language)
    spoken.words[-1] = replace(spoken.words[-1], written=spoken.words[-1].written.replace("?", " ?"))
    wrapped = "\n".join(lines(spoken, line_length=length))
    assert [phrase for phrase in phrases.split("|") if phrase not in wrapped] == []


def test_a_last_word_is_not_left_alone():
    said = "It has been going on for rather more than three weeks or thereabouts now, I would say."
    assert any("I would say." in line for line in lines(final(said)))


def test_speakers_are_named_and_never_share_a_cue():
    finals = (
        final("Does it hurt when you", speaker="1"),
        final("Only at night. Not now <b>.", 1.5, speaker="2", continues=True, joined=["you", "only", *"abcde"]),
    )
    assert [text for *_, text in read_by_ffmpeg(finals)] == [
        "Speaker 1: Does it hurt when you",
        "Speaker 2: Only at night.",
        "Not now <b>.",
    ]
    assert [text for *_, text in read_by_ffmpeg(finals, vtt=True)][1:] == [
        "<v Speaker 2>Only at night.",
        "<v Speaker 2>Not now &lt;b&gt;.",
    ]
    assert list(paragraphs(finals)) == ["Speaker 1: Does it hurt when you", "Speaker 2: Only at night. Not now <b>."]


def test_people_who_speak_at_once_are_shown_at_once():
    finals = final("I went there on Monday. It was shut all day.", speaker="1"), final("Really?", 1.1, speaker="2")
    assert read_by_ffmpeg(finals) == [
        (0, 1500, "Speaker 1: I went there on Monday."),
        (1100, 2300, "Speaker 2: Really?"),
        (1500, 3567, "Speaker 1: It was shut all day."),
    ]


def test_a_number_over_a_pause_is_one_and_lasts_to_its_last_word():
    finals = final("Pay 300. _"), final("$1,000. _", 2, continues=True, joined=["Pay", "$300,000.", "", "", ""])
    assert read_by_ffmpeg(finals) == read_by_ffmpeg(join_continued(finals)) == [(0, 2600, "Pay $300,000.")]
    assert list(paragraphs(finals)) == ["Pay $300,000."]


def test_a_replacement_of_several_lines_cannot_end_a_cue():
    spoken = final("Write to me.")
    spoken.words[2] = replace(spoken.words[2], written="1 High Street\n\nLeeds.")
    assert [text for *_, text in read_by_ffmpeg([spoken])] == ["Write to 1 High Street Leeds."]


def test_paragraphs_end_at_long_pauses_and_may_have_times():
    finals = final("One. Two.", 59), final("Three.", 60.5), final("_", 70), final("Four.", 3725.9, speaker="1")
    assert list(paragraphs(finals)) == ["One. Two. Three.", "Speaker 1: Four."]
    assert list(paragraphs(finals, times=True)) == ["[00:00:59] One. Two. Three.", "[01:02:05] Speaker 1: Four."]


def test_a_speech_with_no_pause_still_gets_paragraphs():
    found = list(paragraphs([final(" ".join(["We asked Dr. Moss about it."] * 200))]))
    assert len(found) > 3
    assert all(text.startswith("We") and len(text) < 1400 for text in found)


WORDS = st.sampled_from(["the", "of", "Mr.", "Ada", "rain,", "stopped.", "and", "why?", "_", "12", "w" * 30, "walked"])
PAUSES = st.sampled_from(["[0.1]", "[0.5]", "[1.5]", "[4]"])
UTTERANCES = st.tuples(
    WORDS, st.lists(WORDS | WORDS | PAUSES, max_size=30), st.sampled_from([0, 0.3, 1, 3]), st.sampled_from("12")
)


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.lists(UTTERANCES, max_size=6), st.sampled_from([0.08, 0.3, 0.9]), st.integers(16, 60), st.integers(1, 3))
def test_any_conversation_keeps_its_words_and_the_limits(utterances, pace, length, most):
    finals = []
    for first, rest, pause, speaker in utterances:
        finals.append(final(" ".join([first, *rest]), (finals[-1].end if finals else 0) + pause, pace, speaker=speaker))
    found = list(cues(finals, Layout(length, most)))
    spoken = [(word, one.speaker) for one in finals for word in one.words if word.written]
    shown = [(text, cue) for cue in found for text in cue.text.split()]
    assert [(text, cue.speaker) for text, cue in shown] == [(word.written, speaker) for word, speaker in spoken]
    assert all(cue.start <= word.start < cue.end for (word, _), (_, cue) in zip(spoken, shown, strict=True))
    labelled = [line for cue in cues(finals, Layout(length, most), labelled=True) for line in cue.text.split("\n")]
    assert all(len(line) <= length or " " not in line.rpartition(": ")[2] for line in labelled)
    assert all(before.end <= after.start for before, after in pairwise(found))
    ends, starts = [0, *(cue.end for cue in found)], [*(cue.start for cue in found), 1e9]
    for index, cue in enumerate(found):
        assert min(0.8, starts[index + 1] - ends[index]) - 1e-6 <= cue.end - cue.start <= 7 + 1e-6
        assert len(own := cue.text.split("\n")) <= most
        assert all(len(line) <= length or " " not in line for line in own)


def test_an_endless_sentence_takes_linear_time():
    def seconds(count):
        said = "and so it went on"
        finals = [final(said, 1.5 * at, continues=True, joined=said.split()) for at in range(count)]
        began = time.process_time()
        assert sum(len(cue.text.split()) for cue in cues(finals)) == 5 * count
        return time.process_time() - began

    assert seconds(800) < 20 * seconds(100)
