import pytest

from streamasr.text.rules import Rules, TextSettings
from streamasr.text.spoken import spoken_words
from tests.text.writing import written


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
    assert written(f"{before} {after}", pause=len(before.split())) == text


def test_a_token_says_which_words_it_stands_for():
    tokens = Rules(TextSettings(), {}).tokens(["um", "pay", "twenty", "five", "dollars", "now"])
    assert [token[:3] for token in tokens] == [("pay", 1, 2), ("$25", 2, 5), ("now", 5, 6)]


def test_each_rule_can_be_turned_off():
    spoken = "um i owe ten dollars"
    assert written(spoken, numbers=False, drop_fillers=False, capitals=False) == spoken


def test_the_longest_replacement_wins_and_is_final():
    replacements = {"new york": "NY", "new york times": "NYT", "formula one": "formula one"}
    assert written("new york times on formula one percent", replacements=replacements) == "NYT on formula one percent"


def test_written_text_is_turned_into_spoken_words():
    assert " ".join(spoken_words("Zoë’s 2nd R2-D2, $1,500 & 3.5% 1999!")) == (  # noqa: RUF001
        "zoe's second r two d two one thousand five hundred dollars and three point five percent nineteen ninety nine"
    )
