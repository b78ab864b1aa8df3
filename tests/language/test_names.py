import pytest

from streamasr.language.names import Names
from streamasr.language.phrases import Phrase
from streamasr.protocol import Word

NAMES = Names([Phrase("tsvetana", "Tsvetana"), Phrase("lindqvist", "Lindqvist"), Phrase("blinkers", "blinkers")])


@pytest.mark.parametrize(
    ("text", "confidence", "expected"),
    [
        ("ask Tisetana, please", 0.5, "ask tsvetana, please"),
        ("ask Lind Quist.", 0.5, "ask lindqvist."),
        ("ask Tisetana, please", 0.99, "ask Tisetana, please"),
        ("ask Lindkvist, please", 0.99, "ask lindqvist, please"),
        ("Lindkvist asked", 0.99, "Lindkvist asked"),
        ("ask Margaret, please", 0.5, "ask Margaret, please"),
        ("ask Blinkas, please", 0.5, "ask Blinkas, please"),
        ("the linguist said", 0.5, "the linguist said"),
    ],
)
def test_only_a_homophone_or_a_doubtful_name_that_sounds_like_a_listed_one_is_replaced(text, confidence, expected):
    words = [Word(word.strip(".,").lower(), at, at + 1, confidence, word) for at, word in enumerate(text.split())]
    mended = NAMES.mended(words)
    assert " ".join(word.written for word in mended) == expected
    assert (mended[0].start, mended[-1].end) == (0, len(words))
