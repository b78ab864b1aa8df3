"""Hotwords that the search has missed, with the real model on synthetic speech."""

import pytest

from streamasr.protocol import Final
from streamasr.text.pronunciation import distance
from tests.support import fed, of


@pytest.fixture
def heard(recognizer, new_stream, spoken, tmp_path):
    def hear(sentence, listed):
        (tmp_path / "names.txt").write_text(listed)
        finals = of(Final, fed(new_stream(hotwords=str(tmp_path / "names.txt")), spoken("en", sentence)))
        return " ".join(final.text for final in finals)

    return hear


@pytest.mark.parametrize("name", ["Ciaran", "Krzysztof", "Szymanski"])
def test_a_rare_spelling_is_found_by_its_sound(heard, name):
    said = {"Ciaran": "Kieran", "Krzysztof": "Kshishtoff", "Szymanski": "Shimansky"}[name]
    assert heard(f"I met {said} at the station.", f"Okonjo\n{name}") == f"I met {name} at the station."


@pytest.mark.parametrize(
    ("sentence", "listed"),
    [
        ("Ask Dominic about the budget.", "Iwasaki"),
        ("I met Mario at the station.", "Maria"),
        ("I met Tim at the station.", "Tom"),
        ("The linguist said so.", "Lindqvist"),
    ],
)
def test_a_word_that_is_only_like_a_listed_name_stays(heard, sentence, listed):
    assert heard(sentence, listed) == sentence


@pytest.mark.parametrize(
    ("spelling", "same", "other"),
    [("jyoti", "giotti", "patty"), ("mocha", "mocker", "motor"), ("sadiq", "sadek", "sadly"), ("chloe", "kloe", "zoe")],
)
def test_spellings_of_one_sound_are_close(spelling, same, other):
    assert distance(spelling, same) == distance(same, spelling) < 0.15 < distance(spelling, other)
