import csv

import pytest

from streamasr.cli.enroll import phrases_in
from streamasr.errors import StreamasrError
from streamasr.language.grammar.acceptor import START
from streamasr.language.grammar.expander import read_grammar
from streamasr.language.phrases import parse_entries, parse_phrases, read_phrases
from streamasr.language.tables import read_list
from tests.language.reading import ALPHABET

ROWS = [["KOOLER", "cooler", "2"], ["Smith, John", "", "1.5"], ['The "Rock"', "", ""], ["Catch 22", "", ""]]
PHRASES = [
    ("cooler", "KOOLER", 2),
    ("kooler", "KOOLER", 2),
    ("smith john", "Smith, John", 1.5),
    ("the rock", 'The "Rock"', 1),
    ("catch twenty two", "Catch 22", 1),
]


def entries(text):
    return [entry[1:] for entry in parse_entries(text, "list")]


@pytest.mark.parametrize("header", [[], [["Term", "Sounds like", "Boost"]]])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize(
    ("name", "separator"), [("a.CSV", ","), ("a.csv", ";"), ("a.csv", "\t"), ("a.txt", "\t"), ("a.txt", ";")]
)
def test_a_spreadsheets_list_reads_the_same_here_and_at_a_daemon(tmp_path, name, separator, quoting, header):
    with (path := tmp_path / name).open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=separator, quoting=quoting).writerows([*header, *ROWS, ["", "", ""]])
    assert read_phrases(path, ALPHABET) == parse_phrases(read_list(path), "sent", ALPHABET) == PHRASES
    assert phrases_in(str(path)) == [row[0] for row in ROWS]
    assert [step.rule for step in read_grammar(path, ALPHABET).silent[START]] == [phrase[1] for phrase in PHRASES]


@pytest.mark.parametrize(
    "text",
    [
        '"KOOLER","cooler","2"',
        '"KOOLER", "cooler", 2',
        '"KOOLER",cooler,2',
        '"KOOLER" = "cooler": 2',
        "KOOLER: 2 = cooler",
        "KOOLER\t2\tcooler",
        "KOOLER\tcooler\t2.00E+00",
        "\N{BYTE ORDER MARK}# mine\rKOOLER = cooler : 2\r",
        "phrase,sounds like,weight\nKOOLER,cooler,2",
        "My words\n\nWeight;Notes;Word;Pronunciation\n2,0;a brand;KOOLER;cooler",
    ],
)
def test_a_list_sent_as_text_has_its_meaning(text):
    assert entries(text) == [("KOOLER", ["cooler"], 2)]


@pytest.mark.parametrize("line", ["KOOLER,2", "KOOLER, 2"])
def test_a_number_after_a_comma_is_a_weight(line):
    assert entries(line) == [("KOOLER", [], 2)]


@pytest.mark.parametrize("line", ["Smith, John", '"Hello", she said', '12" vinyl', "C#", "1,000", "10:30"])
def test_a_phrase_keeps_its_marks(line):
    assert entries(line) == [(line, [], 1)]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", "KOOLER,cooler,2", "looks like CSV"),
        ("a.csv", "KOOLER,1,5", "two numbers"),
        ("a.csv", '"KOOLER\ncooler",2', "not closed"),
        ("a.txt", "KOOLER\t150%", "plain number"),
        ("a.txt", "KOOLER: 2\t3", "two weights"),
        ("a.csv", "phrase,team,weight\nKOOLER,sales,2", "'team'"),
        ("a.csv", "phrase,weight\nKOOLER,high", "not a number"),
        ("a.csv", "phrase,weight\nSmith, John,2", "3 cells"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(StreamasrError, match=f"{name}, line [12]: .*{cause}"):
        read_phrases(tmp_path / name, ALPHABET)


@pytest.mark.parametrize("line", ["KOOLER,cooler", "KOOLER   2", "KOOLER|2", "KOOLER # ours", "- KOOLER"])
def test_a_line_that_was_probably_meant_otherwise_gets_a_warning(caplog, line):
    assert entries(f"Smith, John\n{line}")[1] == (" ".join(line.split()), [], 1)
    assert [message.partition(":")[0] for message in caplog.messages] == ["list, line 2"]


@pytest.mark.parametrize("first", ["Our products", "KOOLER\tcooler\tn/a"])
def test_a_row_unlike_the_others_gets_a_warning(caplog, first):
    entries(f"{first}\nJosé\tho say\t2\nSiobhán\tshivon\t3")
    assert [message.partition(":")[0] for message in caplog.messages] == ["list, line 1"]
