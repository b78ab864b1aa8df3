import random

import pytest
from text_to_num import text2num

from streamasr.protocol import Word
from streamasr.text.continued import text_of
from streamasr.text.marked import write_marked
from streamasr.text.readings import as_said, unfused
from streamasr.text.rules import Rules, TextSettings


def modelled(text):
    return [Word(word.strip(".,?").lower(), at, at + 1, 0.9, word) for at, word in enumerate(text.split())]


def said(text, language="en", hint="", known=""):
    return " ".join(word.word for word in as_said(modelled(text), language, hint.split(), set(known.split())))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("It costs $12,500.", "it costs twelve thousand five hundred dollars"),
        ("$1 or $19.99", "one dollar or nineteen dollars and ninety nine cents"),
        ("€2.5 million", "two point five million euros"),
        ("$1999", "one thousand nine hundred ninety nine dollars"),
        ("June 21st, 1987", "june twenty first nineteen eighty seven"),
        ("in 2009 and the 1980s", "in two thousand nine and the nineteen eighties"),
        ("at 3:05 or 4:00", "at three oh five or four o'clock"),
        ("3.5% of B12", "three point five percent of b twelve"),
        ("version 3.11.2", "version three point eleven point two"),
        ("415 -555 -0132", "four one five five five five zero one three two"),
        ("202 555 0147.", "two zero two five five five zero one four seven"),
        ("200 -300 people", "two hundred three hundred people"),
        ("472915", "four seven two nine one five"),
        ("set it to -5°", "set it to minus five degrees"),
        ("the top -10", "the top ten"),
        ("about .5", "about point five"),
        ("1/2 of 3+4 at 13:00 for $5k or $5 -10", "1/2 of 3+4 at 13:00 for $5k or $5 10"),
        ("$ %", "dollars percent"),
    ],
)
def test_figures_become_the_words_that_were_said(text, words):
    assert said(text) == words


def test_a_search_without_digits_or_a_grammar_tells_how_a_figure_was_said():
    assert said("room 205") == "room two hundred five"
    assert said("room 205", hint="room two oh five") == "room two oh five"
    assert said("room 205", hint="room two") == "room two hundred five"
    assert said("room 205", known="room zero two five") == "room two zero five"
    assert said("um 8 Uhr, 3,5 Liter", "de") == "um 8 uhr 3,5 liter"
    assert said("um 8 Uhr", "de", known="um acht uhr") == "um acht uhr"


def test_any_amount_keeps_its_value_and_is_written_back_as_it_was():
    rng, rules = random.Random(0), Rules(TextSettings(), {})
    for value in (rng.randrange(10, 10 ** rng.randint(2, 8)) for _ in range(200)):
        assert text2num(said(f"{value:,}"), "en") == value
        words = as_said(modelled(text := f"We paid ${value:,}."), "en")
        assert text_of(write_marked(rules, words)) == text
        assert [word.start for word in words[1:]] == pytest.approx([word.end for word in words[:-1]])


def test_a_sign_that_the_model_wrote_on_to_an_address_is_a_word_of_its_own():
    words = [
        Word(word.word.replace(".", ""), 0, 1, 1, word.written) for word in modelled("See example.comslash pricing.")
    ]
    assert text_of(write_marked(Rules(TextSettings(), {}), list(unfused(words)))) == "See example.com/pricing."
