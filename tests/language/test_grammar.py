import re
from itertools import product
from math import inf, log
from pathlib import Path

import numpy as np
import pytest

from streamasr.errors import StreamasrError
from streamasr.language.grammar.acceptor import FINISH
from streamasr.language.grammar.determinise import determinise
from streamasr.language.grammar.expander import read_grammar
from tests.language.reading import ALPHABET, score


@pytest.fixture
def grammar(tmp_path):
    def read(rules):
        (tmp_path / "main.gram").write_text(f"#JSGF V1.0 UTF-8 en;\ngrammar main; /* rules: */\n{rules}")
        return read_grammar(tmp_path / "main.gram", ALPHABET)

    return read


def random_expansion(rng, depth):
    """Return the same expression in JSGF and as a regular expression."""
    if not depth:
        word = rng.choice(["a", "ab", "b"])
        return word, f"(?: {word}\\b)"
    (a, x), (b, y) = (random_expansion(rng, rng.integers(depth)) for _ in range(2))
    forms = [(f"{a} {b}", x + y), (f"({a} | {b})", f"(?:{x}|{y})"), (f"[{a}] {b}", f"(?:{x})?{y}")]
    return [*forms, (f"({a})+ {{tag}}", f"(?:{x})+"), (f"{a} ({b})*", f"{x}(?:{y})*")][rng.integers(5)]


@pytest.mark.parametrize("seed", range(25))
def test_a_grammar_accepts_what_the_same_regular_expression_does(grammar, seed):
    expansion, pattern = random_expansion(np.random.default_rng(seed), 4)
    acceptor = grammar(f"public <r> = {expansion};")
    lexicon = determinise(acceptor)
    for words in (words for length in range(1, 5) for words in product(["a", "ab", "b"], repeat=length)):
        text = "".join(f" {word}" for word in words)
        accepted = bool(re.fullmatch(pattern, text))
        assert (score([text], lexicon=lexicon) == 0) == (FINISH in acceptor.after(words)) == accepted


def test_weights_choose_between_readings(grammar):
    acceptor = grammar("public <r> = /1/ go {rare} | /4/ go {usual} on | /2/ go {middling} | /0/ stop;")
    scores = [score([text], lexicon=determinise(acceptor)) for text in (" go on", " go", " stop")]
    assert scores == pytest.approx([0, log(2 / 4), -inf], abs=0.01)
    assert acceptor.match(["go"]).tags == ["middling"]


def test_imports_right_recursion_and_spellings(grammar, tmp_path):
    (tmp_path / "my").mkdir()
    (tmp_path / "my/places.gram").write_text('grammar my.places; public <city> = "New York" {nyc} | Oslo | <VOID> x;')
    acceptor = grammar("import <my.places.*>; public <go> = gate 12 <NULL> <list>; <list> = <city> [and <list>];")
    written = ["gate", "12", "Oslo", "and", "New York", ""]
    assert acceptor.match(["gate", "twelve", "oslo", "and", "new", "york"]) == ("go", ["nyc"], written, [])


@pytest.mark.parametrize("name", ["coffee.gram", "digits.txt"])
def test_the_examples_compile(name):
    lexicon = determinise(read_grammar(Path(__file__).parents[2] / "config/examples" / name, ALPHABET))
    assert {score([text], lexicon=lexicon) for text in (" nine", " a small latte")} == {0, -inf}


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("public <a> = <a> x | y;", "line 3: <a> uses itself.*left"),
        ("public <a> = (x;", r"line 3: expected '\)', not ';'"),
        ("public <a> = x\npublic <b> = y;", "line 4: expected ';'"),
        ("<a> = x;", "no public rule"),
        ("public <a> = <VOID>;", "allows no sentence"),
        ("import <lost.*>; public <a> = <b>;", "line 3: there is no file .*lost.gram"),
        ("public <a> = " + "(" * 99 + "x" + ")" * 99 + ";", "nested"),
        ("".join(f"public <r{n}> = <r{n + 1}> <r{n + 1}>;" for n in range(40)) + "<r40> = x;", "expands to more"),
        ("public <a> = (a | b)* a" + " (a | b)" * 30 + ";", "too ambiguous"),
        ("//" + "x" * 3_000_000, "over the limit"),
    ],
    ids=range(10),
)
def test_a_bad_grammar_is_refused_with_its_cause(grammar, rules, message):
    with pytest.raises(StreamasrError, match=message):
        determinise(grammar(rules))
