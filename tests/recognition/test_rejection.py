"""<NUMBER> and <TEXT>, and the judging of a grammar's sentence against the free search."""

import random
from pathlib import Path

import pytest
from num2words import num2words

from streamasr.language.grammar.builtin import number_value
from streamasr.language.grammar.expander import parse_grammar
from streamasr.protocol import Final, Turn, Word
from streamasr.recognition.rejection import judged
from streamasr.text.spoken import WORD
from tests.recognition.stub import pause, say, stub_stream
from tests.support import fed, of


def grammar(text):
    return parse_grammar(text, Path("test.gram"), lambda _: "")


def words(text, confidence=1.0):
    return [Word(word, 0, 0, confidence) for word in text.split()]


def test_every_number_is_a_sentence_of_the_rule_and_gives_its_value():
    rng, acceptor = random.Random(0), grammar("public <a> = add <NUMBER> now;")
    for value in [0, -4, 2.05, 1000, *(rng.randrange(10 ** rng.randint(1, 9)) for _ in range(200))]:
        said = ["add", *WORD.findall(num2words(value)), "now"]
        ((name, where),) = acceptor.match(said).values
        assert (name, number_value(said[where])) == ("NUMBER", value)
    assert [number_value(text.split()) for text in ("a hundred and one", "twelve hundred")] == [101, 1200]
    assert not acceptor.after(["add", "twenty", "twenty"])


def test_free_text_takes_what_the_grammar_does_not_and_a_rule_of_that_name_still_wins():
    acceptor = grammar("public <a> = note <TEXT> [at <NUMBER>];")
    assert acceptor.match(["note", "look", "at", "it", "at", "five"]).values == [
        ("TEXT", slice(1, 4)),
        ("NUMBER", slice(5, 6)),
    ]
    assert acceptor.is_unfinished(["note"])
    assert grammar("public <a> = dial <NUMBER>; <NUMBER> = home;").match(["dial", "home"]).values == []


@pytest.mark.parametrize(
    ("free", "confidence", "deficit", "accepted"),
    [
        ("turn on two lights", 1, 9, True),
        ("turnon two lights", 1, 9, True),
        ("turn on to lights", 1, 9, True),
        ("don't turn on two lights", 1, 3, False),
        ("turn on ten lights", 1, 3, False),
        ("turn on two", 1, 3, False),
        ("turn on two laits", 0.2, 3, True),
        ("turn up two lights", 0.9, 0.5, True),
    ],
)
def test_each_difference_is_judged_on_its_own(free, confidence, deficit, accepted):
    for more in "", " in the hall and in the kitchen and in the bedroom":
        found = judged(1.5, words(f"turn on two lights{more}"), words(free + more, confidence), deficit)
        assert bool(found) == accepted


def test_confidence_falls_where_the_free_search_differs():
    found = judged(1.5, words("turn on two lights"), words("turn up two lights", 0.9), 0.5)
    assert [word.confidence < 0.5 for word in found] == [False, True, False, False]


def test_an_imported_rule_of_a_built_in_name_wins_too(tmp_path):
    (tmp_path / "nums.gram").write_text("grammar nums; public <NUMBER> = uno | dos;")
    acceptor = parse_grammar("import <nums.*>; public <a> = go <NUMBER>;", tmp_path / "a.gram", lambda _: "", True)
    assert acceptor.is_complete(["go", "uno"])


def test_values_hold_nothing_from_before_the_wake_phrase(tmp_path):
    (path := tmp_path / "any.gram").write_text("public <a> = <TEXT> stop;")
    events = fed(stub_stream(grammar=str(path), wake="computer"), say("secret computer red stop"), pause(3))
    assert [final.values for final in of(Final, events)] == [["red"]]


def test_the_turn_of_a_command_that_stays_unfinished_has_no_text(tmp_path):
    (path := tmp_path / "list.txt").write_text("red green blue")
    events = fed(stub_stream(grammar=str(path)), say("red green"), pause(3))
    assert [(turn.active, turn.text) for turn in of(Turn, events)] == [(True, ""), (False, "")]
    assert [final.reason for final in of(Final, events)] == ["rejected"]
