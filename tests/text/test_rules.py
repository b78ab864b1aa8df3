import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from num2words import num2words

from streamasr.text.rules import Rules, TextSettings
from streamasr.text.spoken import spoken_words
from streamasr.text.style import Style


def written(spoken, replacements=(), **changes):
    words = spoken.split()
    return " ".join(
        filter(None, Rules(TextSettings(**changes), dict(replacements)).write(words, [Style()] * len(words)))
    )


@pytest.mark.parametrize(
    ("spoken", "text"),
    [
        ("twenty five dollars and five cents", "$25.05"),
        ("one dollar", "$1"),
        ("a thousand euros", "€1,000"),
        ("one point five million dollars", "$1.5 million"),
        ("three million people", "3 million people"),
        ("it weighs twelve pounds", "it weighs 12 pounds"),
        ("five percent or two point five per cent", "5% or 2.5%"),
        ("at three oh five", "at 3:05"),
        ("nine thirty a m or seven pm", "9:30 AM or 7 PM"),
        ("by six o'clock", "by 6 o'clock"),
        ("march third twenty twenty four", "March 3rd, 2024"),
        ("on may first", "on May 1st"),
        ("the twenty first of june nineteen oh five", "the 21st of June 1905"),
        ("in the nineteen eighties", "in the 1980s"),
        ("call five five five oh one double two", "call 5550122"),
        ("her fifteenth book has forty two thousand words", "her 15th book has 42,000 words"),
        ("see page five", "see page 5"),
        ("um i think uh mister hale came on monday", "I think Mr. hale came on Monday"),
    ],
)
def test_spoken_forms_are_written(spoken, text):
    assert written(spoken) == text


@pytest.mark.parametrize(
    "prose",
    [
        "no one knows",
        "one of them",
        "wait a second",
        "you may first ask",
        "hundreds of people and a million reasons",
        "two or three",
        "oh no",
        "at one point we left",
        "one by one",
    ],
)
def test_prose_is_left_alone(prose):
    assert written(prose) == prose


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.integers(1, 999_999), st.integers(1, 99))
def test_any_amount_that_num2words_says_is_read_back(dollars, cents):
    spoken = " ".join(spoken_words(f"{num2words(dollars)} dollars and {num2words(cents)} cents"))
    assert written(spoken) == f"${dollars:,}.{cents:02}"


@pytest.mark.parametrize(
    ("before", "after", "text"),
    [
        ("twenty", "five dollars", "$25"),
        ("three hundred", "thousand dollars", "$300,000"),
        ("one hundred and", "six", "106"),
        ("in nineteen", "eighty four", "in 1984"),
        ("in nineteen oh", "five", "in 1905"),
        ("at three", "oh five", "at 3:05"),
        ("three point", "one four one", "3.141"),
        ("two point five", "percent", "2.5%"),
        ("five five five double", "two", "55522"),
        ("one two three four five", "six seven eight nine one", "12345 67891"),
        ("one two three um", "four five six", "123 456"),
        ("one two zero", "zero three four", "120 034"),
        ("one two three", "oh five", "123 oh five"),
        ("one two three", "double four five six", "123 4456"),
        ("one two three four", "five", "1234 five"),
        ("one two", "three four", "one two three four"),
        ("one two zero", "twenty", "120 20"),
        ("twenty", "five six seven eight", "20 5678"),
        ("one hundred", "two hundred", "100 200"),
        ("three point five", "four point two", "3.5 4.2"),
    ],
)
def test_only_an_unfinished_number_goes_on_after_a_pause(before, after, text):
    words = f"{before} {after}".split()
    entries = Rules(TextSettings(), {}).write(words, [Style()] * len(words), pause=len(before.split()))
    assert " ".join(filter(None, entries)) == text


def test_each_rule_can_be_turned_off():
    spoken = "um i owe ten dollars"
    assert written(spoken, numbers=False, drop_fillers=False, capitals=False) == spoken


def test_the_longest_replacement_wins_and_is_final():
    replacements = {"new york": "NY", "new york times": "NYT", "formula one": "formula one"}
    assert written("new york times on formula one percent", replacements) == "NYT on formula one percent"


def test_written_text_is_turned_into_spoken_words():
    assert " ".join(spoken_words("Zoë’s 2nd R2-D2, $1,500 & 3.5% 1999!")) == (  # noqa: RUF001
        "zoe's second r two d two one thousand five hundred dollars and three point five percent nineteen ninety nine"
    )
