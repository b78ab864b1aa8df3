import pytest

from streamasr.text.continued import text_of
from streamasr.text.marked import carried, write_after, write_marked
from streamasr.text.rules import Rules, TextSettings
from tests.text.writing import words


@pytest.mark.parametrize(
    ("given", "options", "written"),
    [
        ("Send the PDF to McKay, please.", {}, "Send the PDF to McKay, please."),
        ("It is twenty -five dollars?", {}, "It is $25?"),
        ("A well -known twelve -year -old.", {}, "A well-known 12-year-old."),
        ("Um, we, uh, agree, um.", {}, "We agree."),
        ("Fine. Uh, next one.", {}, "Fine. Next one."),
        ("And and I I I think it's it's the, uh, the plan.", {}, "And I think it's the plan."),
        ("I got an A a year ago, in the OR or near it.", {}, "I got an A a year ago, in the OR or near it."),
        ("It is the the plan.", {"drop_fillers": False}, "It is the the plan."),
        ("I told you you had had that that day.", {}, "I told you you had had that that day."),
        ("So did I. I left, as did we, we thought.", {}, "So did I. I left, as did we, we thought."),
        ("Spell it H A W A I I.", {}, "Spell it HAWAII."),
        ("Ask Mr. Lee on monday.", {}, "Ask Mr. Lee on Monday."),
        ("Write to My address.", {}, "Write to ada@example.org."),
        ("Send the PDF, please.", {"capitals": False}, "send the pdf, please."),
        ("Send the PDF, please.", {"punctuation": False}, "Send the PDF please"),
    ],
)
def test_the_models_marks_and_capitals_survive_our_rules(given, options, written):
    assert (
        text_of(write_marked(Rules(TextSettings(**options), {"my address": "ada@example.org"}), words(given)))
        == written
    )


@pytest.mark.parametrize(("language", "text"), [("de", "Er kommt um acht."), ("es", "¿Ten cuidado?")])
def test_other_languages_are_spared_the_english_rules(language, text):
    assert text_of(write_marked(Rules(TextSettings(), {}).for_language(language), words(text))) == text


@pytest.mark.parametrize(
    ("before", "after", "seconds", "joined"),
    [
        ("It costs twenty.", "five dollars.", 1, "It costs $25."),
        ("It was three hundred.", "Thousand dollars.", 1, "It was $300,000."),
        ("It was three hundred,", "thousand dollars.", 1, "It was $300,000."),
        ("It rose by five.", "Percent.", 1, "It rose by 5%."),
        ("I am twenty.", "Five people came.", 1, ""),
        ("We saw twenty,", "five, and ten.", 1, "We saw 20, five, and 10."),
        ("Meet me at four thirty in the big hall there.", "or later.", 1, "4:30 in the big hall there or later."),
        ("We met,", "Anna said.", 1, "We met, Anna said."),
        ("We met.", "Anna left.", 1, ""),
        ("We met,", "and left.", 6, ""),
    ],
)
def test_a_sentence_goes_on_if_either_side_says_so(before, after, seconds, joined):
    assert text_of(write_after(Rules(TextSettings(), {}), words(after, seconds), words(before))[1]) == joined


@pytest.mark.parametrize(
    ("utterances", "text"),
    [
        (["It was three hundred.", "Thousand.", "Dollars."], "It was $300,000."),
        (["It costs twenty.", "five dollars.", "or more."], "It costs $25 or more."),
        (["Come at.", "four thirty.", "with Ann."], "Come at 4:30 with Ann."),
        (["One two three.", "four five six.", "is the code."], "123 456 is the code."),
    ],
)
def test_a_sentence_goes_on_over_several_pauses(utterances, text):
    rules, before, entries = Rules(TextSettings(), {}), [], []
    for heard in map(words, utterances):
        own, joined = write_after(rules, heard, before)
        entries += own
        entries[len(entries) - len(joined) :] = joined
        before = carried(rules, heard, before)
    assert text_of(entries) == text
