import pytest
from msgspec.structs import replace

from streamasr.recognition.capitals import without_stray_capitals
from streamasr.recognition.writer import Writer
from streamasr.text.rules import Rules, TextSettings
from tests.text.writing import words


def after(earlier, text, pause):
    shift = earlier[-1].end + pause - words(text)[0].start
    return [replace(word, start=word.start + shift, end=word.end + shift) for word in words(text)]


@pytest.mark.parametrize(
    ("before", "heard", "written"),
    [
        ("I think you", "Asked me everything.", "asked me everything."),
        ("Could you please", "Send it to Anna?", "send it to Anna?"),
        ("We are flying to", "Boston on Monday.", "Boston on Monday."),
        ("Please send it to", "Priya today.", "Priya today."),
        ("Wir kaufen ein", "Haus am See.", "Haus am See."),
        ("That is what", "I thought.", "I thought."),
        ("It is made by", "IT staff.", "IT staff."),
        ("That was all.", "Send it now.", "Send it now."),
    ],
)
@pytest.mark.parametrize("held", [False, True])
def test_only_a_name_keeps_its_capital_after_a_pause_in_a_sentence(recognizer, before, heard, written, held):
    scorer, earlier = recognizer.model.head.scorer, words(before)
    later = after(earlier, heard, pause=2.5)
    if held:
        found = without_stray_capitals(scorer, earlier + later, [])[len(earlier) :]
    else:
        found = without_stray_capitals(scorer, later, earlier)
    assert " ".join(word.written for word in found) == written


def test_a_capital_in_unbroken_speech_is_the_models_own(recognizer):
    title = words("We saw Waiting for Godot.")
    assert without_stray_capitals(recognizer.model.head.scorer, title, []) == title


def test_an_utterance_that_comes_too_late_to_go_on_keeps_its_capital(recognizer):
    earlier = words("Could you please")
    later = after(earlier, "Send it now.", pause=6)
    assert without_stray_capitals(recognizer.model.head.scorer, later, earlier) == later


def test_a_dropped_filler_hands_on_no_stray_capital(recognizer):
    writer, rules, scorer = Writer(), Rules(TextSettings(), {}), recognizer.model.head.scorer
    earlier = words("Have you had any")
    writer.write(rules, earlier, [], scorer, final=True)
    own, joined = writer.write(rules, after(earlier, "Uh accidents?", pause=2), [], scorer, final=True)
    assert (own, joined) == (["", "Accidents?"], ["Have", "you", "had", "any", "", "accidents?"])
