import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from streamasr.audio.files import SAMPLE
from streamasr.errors import StreamasrError
from streamasr.evaluation.align import align
from streamasr.protocol import Final, Keyword, Speech
from tests.support import AUDIO, FIRST, SECOND, fed, of, quiet, said, speech, streamasr, until

LIGHTS = """#JSGF V1.0;
grammar lights;
public <switch> = turn (on {on} | off {off}) the (kitchen | hall) light [and the TV];
public <other> = stop | go to sleep | yes | louder;
"""


@pytest.fixture
def file(tmp_path):
    def write(text, name="words.txt"):
        (tmp_path / name).write_text(text)
        return str(tmp_path / name)

    return write


@pytest.mark.parametrize(("line", "name"), [("Zorvanick", "Zorvanick"), ("Żorwânìk = zorvanik", "Żorwânìk")])
def test_a_surname_in_no_dictionary_is_spelled_as_given(new_stream, file, line, name):
    (final,) = of(Final, fed(new_stream(hotwords=file(line)), speech("name")))
    assert final.text == f"Please forward the report to {name} before lunch."


def test_a_grammar_names_the_rule_and_tags_and_rejects_other_speech(new_stream, file):
    finals = of(Final, fed(new_stream(live=True, grammar=file(LIGHTS)), speech("light", "question", "enter", "yes")))
    assert [(final.reason, final.text, final.rule, final.tags) for final in finals] == [
        ("endpoint", "turn on the kitchen light", "switch", ["on"]),
        ("rejected", "", "", []),
        ("rejected", "", "", []),
        ("endpoint", "yes", "other", []),
    ]


def test_only_a_command_that_cannot_go_on_ends_early(new_stream, file):
    for name, early in ("sleep", True), ("light", False):
        stream = new_stream(live=True, grammar=file(LIGHTS), endpoint=2000)
        assert bool(of(Final, fed(stream, speech(name, pause=0.8)))) == early


def test_each_keyword_is_reported_once_and_soon(new_stream, file):
    keywords, found = file("Screen\nthis computer\nspeak\nbanana"), []
    stream = new_stream(live=True, keywords=keywords, latency_budget=60_000)  # So that load thins no passes.
    for at in range(0, AUDIO.size, 320):
        found += [(keyword, stream.seconds) for keyword in of(Keyword, stream.feed(AUDIO[at : at + 320], 0, False))]
    assert [keyword.phrase for keyword, _ in found] == ["Screen", "this computer"]
    assert all(when - keyword.end < 0.7 for keyword, when in found)


@pytest.mark.parametrize("grammar", ["", LIGHTS], ids=["free", "grammar"])
def test_nothing_is_published_until_the_wake_phrase(new_stream, file, grammar):
    stream = new_stream(live=True, wake="Hey Jarvis", awake=2, grammar=grammar and file(grammar))
    assert fed(stream, speech("sleep")) == []
    events = fed(stream, speech("jarvis", "sleep"), quiet(3), speech("light"))
    assert [event.topic for event in events[:2]] == ["keyword", "speech"]
    assert said(of(Final, events)) == ["turn on the kitchen light", "go to sleep"]
    assert len(of(Speech, events)) == 4


def test_a_model_built_from_text_settles_a_spelling_and_lets_other_words_through(new_stream, file, tmp_path):
    text = file("Send the report to Zorvanick. Ask Zorvanick before lunch.\n" * 3)
    assert streamasr("lm", text, "--out", tmp_path / "own.arpa.gz").returncode == 0
    finals = of(
        Final, fed(new_stream(lm=str(tmp_path / "own.arpa.gz"), lm_weight=1.0), speech("name"), AUDIO, quiet(1))
    )
    assert said(finals) == ["please forward the report to zorvanick before lunch", FIRST, SECOND]


def test_a_running_daemon_takes_new_words_and_keeps_them_when_the_next_are_bad(serve, file):
    daemon = serve("--input", "-").reaches("listening")
    daemon.client.command("reload", settings={"grammar": file(LIGHTS)})
    with pytest.raises(StreamasrError, match=r"bad\.gram, line 2: <b> is not defined"):
        daemon.client.command("reload", settings={"grammar": file("#JSGF V1.0;\npublic <a> = <b>;", "bad.gram")})
    daemon.hears(speech("light"))
    assert until(lambda: daemon.finals)[0].rule == "switch"


def test_the_saved_lattice_holds_the_final_as_its_best_path(new_stream, tmp_path):
    (final,) = of(Final, fed(new_stream(lattices=str(tmp_path)), speech("name")))
    (slf,) = tmp_path.glob("*.slf")
    rows = [dict(re.findall(r"(\w+)=(\S+)", line)) for line in slf.read_text().splitlines()]
    best = {"0": (0.0, [])}
    for row in (row for row in rows if "J" in row):
        score, words = best[row["S"]]
        best[row["E"]] = max(best.get(row["E"], (-1e9, [])), (score + float(row["a"]), [*words, row["W"]]))
    assert rows[2] == {"N": str(len(best)), "L": str(sum("J" in row for row in rows))}
    assert [word for word in best[str(len(best) - 1)][1] if word != "!NULL"] == said([final])[0].split()
    assert "report" in "".join(ElementTree.parse(Path(slf).with_suffix(".svg")).getroot().itertext())


def test_alignment_times_the_given_words_even_where_they_differ(recognizer):
    heard = [word for final in of(Final, fed(recognizer.stream(live=False), AUDIO, quiet(1))) for word in final.words]
    aligned = align(recognizer, [AUDIO], f"{FIRST.replace('screen', 'Scream')}. {SECOND}!").words
    assert [word.word for word in aligned] == f"{FIRST.replace('screen', 'scream')} {SECOND}".split()
    assert [word.start for word in aligned] == pytest.approx([word.start for word in heard], abs=0.1)
    assert "does not fit" in streamasr("align", SAMPLE, "far too many words " * 50).stderr


@pytest.mark.parametrize(
    ("name", "text"),
    [("rowed", "i rode across the lake"), ("twenty", "the invoice comes to twenty")],
)
def test_a_general_model_invents_no_words(new_stream, name, text):
    stream = new_stream(lm=pytest.importorskip("pocketsphinx").get_model_path("en-us/en-us.lm.bin"))
    assert said(of(Final, fed(stream, speech(name)))) == [text]
