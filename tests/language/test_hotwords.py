import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamasr.errors import StreamasrError
from streamasr.language.hotwords import bonus, compile_hotwords
from streamasr.language.phrases import Phrase, parse_phrases
from tests.language.reading import ALPHABET, score

words = st.text("ab", min_size=1, max_size=2)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sets(st.lists(words, min_size=1, max_size=3).map(" ".join), max_size=5), st.lists(words), st.integers(1, 4))
def test_whole_phrases_earn_their_bonus_in_any_pieces_and_halves_earn_nothing(spoken, sentence, size):
    phrases, text = [Phrase(phrase, "") for phrase in spoken], " " + " ".join(sentence)
    expected = 0
    for end in range(len(sentence)):
        so_far = " " + " ".join(sentence[: end + 1])
        expected += max((bonus(phrase, 5) for phrase in phrases if so_far.endswith(" " + phrase.spoken)), default=0)
    pieces = [text[at : at + size] for at in range(0, len(text), size)]
    assert score(pieces, hotwords=compile_hotwords(phrases)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "text", ["José = ho say: 1.5", "Phrase;Sounds like;Weight\n\nJosé;ho say;1,5;\n", "# names\n  José\tHo Say\t1.5 "]
)
def test_a_list_reads_the_same_however_it_was_typed(text):
    assert parse_phrases(text, "", ALPHABET) == [("ho say", "José", 1.5), ("jose", "José", 1.5)]


def test_numbers_and_commas_inside_a_phrase_are_not_weights():
    phrases = parse_phrases("Washington, DC\nCatch 22\n1,000\n10:30", "", ALPHABET)
    assert [phrase.spoken for phrase in phrases] == ["washington dc", "catch twenty two", "one thousand", "ten thirty"]


@pytest.mark.parametrize(("line", "cause"), [("Москва", "cannot write"), ("a: 99", "weight"), ("?!", "nothing to say")])
def test_a_bad_line_is_named(line, cause):
    with pytest.raises(StreamasrError, match=f"list, line 2: .*{cause}"):
        parse_phrases(f"fine\n{line}", "list", ALPHABET)
