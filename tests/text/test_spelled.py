import pytest

from streamasr.protocol import Word
from streamasr.text.english.spelled import parted


def timed(text, seconds_a_letter):
    words, start = [], 0
    for written in text.split():
        word = "".join(filter(str.isalnum, written)).lower()
        words.append(Word(word, start, start := start + seconds_a_letter * len(word), 1, written))
    return words


@pytest.mark.parametrize(
    ("text", "seconds_a_letter", "spoken"),
    [
        ("KLMU.", 0.35, "k l m u"),
        ("S.T.E.V.E.", 0.3, "s t e v e"),
        ("J fbm seven", 0.3, "j f b m seven"),
        ("the HTTP server", 0.17, "the http server"),
        ("oh no I go", 0.4, "oh no i go"),
        ("hmm mm", 0.4, "hmm mm"),
        ("seven O three", 0.1, "seven oh three"),
        ("B O three", 0.1, "b o three"),
    ],
)
def test_only_slow_runs_of_letters_are_parted(text, seconds_a_letter, spoken):
    before = timed(text, seconds_a_letter)
    after = list(parted(before))
    assert " ".join(word.word for word in after) == spoken
    assert (after[0].start, after[-1].end) == pytest.approx((before[0].start, before[-1].end))
    assert after[-1].written.endswith(".") == text.endswith(".")
