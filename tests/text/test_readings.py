import random

import pytest
from text_to_num import text2num

from streamasr.protocol import Word
from streamasr.search.lattice import Lattice, Span
from streamasr.search.transducer import with_signs
from streamasr.text.continued import text_of
from streamasr.text.english.spelled import with_signs_said
from streamasr.text.figures import unfused, with_times
from streamasr.text.marked import write_marked
from streamasr.text.readings import as_said
from streamasr.text.rules import Rules, TextSettings


def modelled(text):
    return [Word(word.strip(".,?-").lower(), at, at + 1, 0.9, word) for at, word in enumerate(text.split())]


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
        ("1/2 of 3+4 at 13:00 for $5k", "1/2 of 3+4 at 13:00 for $5k"),
        ("$5 -10", "five dollars ten"),
        ("a 9 -to -5 job", "a nine to five job"),
        ("796 -4777", "seven nine six four seven seven seven"),
        ("$ %", "dollars percent"),
    ],
)
def test_figures_become_the_words_that_were_said(text, words):
    assert said(text) == words


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("Ages 18 -25 or 1914 -18.", "Ages 18-25 or 1914-18."),
        ("Up 20 -30%, or $5 -10.", "Up 20-30%, or $5-10."),
        ("A 9 -to -5 job, 24 -7.", "A 9-to-5 job, 24-7."),
        ("Our B2B plan for 5G in Q3 2025.", "Our B2B plan for 5G in Q3 2025."),
        ("The code is 796 -4777.", "The code is 796-4777."),
        ("At 9.45 p.m. or 11.4 -4 pm.", "At 9:45 PM or 11:44 PM."),
        ("Open from 9.30 to 10.15am.", "Open from 9:30 to 10:15 AM."),
        ("A 4x4, due 10.30.2024.", "A 4x4, due 10.30.2024."),
        ("There were 1276 cars.", "There were 1276 cars."),
        ("Add 132 758 and 87.25 11.4.", "Add 132 758 and 87.25 11.4."),
        ("It costs 2:45.", "It costs two forty five."),
        ("At 3.30 p.m.? At 4 p.m., etc., then.", "At 3:30 PM? At 4 PM, etc., then."),
        ("It weighs 9.45 kilos.", "It weighs 9.45 kilos."),
    ],
)
def test_what_the_model_wrote_in_figures_keeps_its_meaning(text, written):
    words = as_said(list(with_times(modelled(text))), "en")
    assert not any(character.isdigit() for word in words for character in word.word)
    assert text_of(write_marked(Rules(TextSettings(), {}), words)) == written
    assert not any(map(str.isdigit, text_of(write_marked(Rules(TextSettings(numbers=False), {}), words))))


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("Dear misses Brown, hello.", "Dear Mrs. Brown, hello."),
        ("I met mister and misses. Taylor.", "I met Mr. and Mrs. Taylor."),
        ("misses Green called.", "Mrs. Green called."),
        ("She misses Paris.", "She misses Paris."),
        ("Tom left and misses Paris.", "Tom left and misses Paris."),
    ],
)
def test_the_models_misses_is_a_title_where_it_can_be_no_verb(text, written):
    assert text_of(write_marked(Rules(TextSettings(), {}), modelled(text))) == written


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


@pytest.mark.parametrize(
    ("labels", "spoken", "written"),
    [
        ("The S&P fell.", "the s and p fell", "The S&P fell."),
        ("I write C&.", "i write c plus plus", "I write C++."),
        ("He said &hello& to A&.", "he said hello to a", "He said hello to A."),
    ],
)
def test_a_sign_that_the_model_lacks_is_told_from_its_letters(labels, spoken, written):
    lattice = Lattice.from_sentences([([Span(0, word, 0, 0) for word in labels.split()], 0.0)]).as_spoken(with_signs)
    words = list(with_signs_said([Word(span.word, 0, 0.1, 1, span.written) for span in lattice.best]))
    assert " ".join(word.word for word in words) == spoken
    assert text_of(write_marked(Rules(TextSettings(), {}), words)) == written
