"""What the commands read and write."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

from streamasr.audio.files import SAMPLE
from streamasr.cli import transcribe
from streamasr.cli.main import main
from streamasr.evaluation.manifest import read_manifest
from streamasr.language.ngram.arpa import read_arpa
from streamasr.training.examples import Example
from streamasr.training.recordings import Recordings
from tests.support import FIRST, SAYS_FIRST, SAYS_SECOND, SECOND, STREAMASR, encode, quiet, speech


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    encode(tmp_path / "talk.wav", SAYS_SECOND)
    Path("talk.txt").write_text("corrected")
    Path("clips.tsv").write_text("path\ttext\ntalk.wav\tyes\n")


@pytest.fixture
def loaded(recognizer, monkeypatch):
    """Spare the command the loading of a model."""
    monkeypatch.setattr(transcribe, "Recognizer", lambda settings: recognizer)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("transcribe talk.wav --out . --model nowhere/", "--overwrite"),
        ("transcribe talk.wav --out . --hotwords talk.txt --overwrite", "input"),
        ("transcribe talk.wav --out . --model talk.txt --overwrite", "input"),
        ("transcribe talk.wav --out talk.wav --overwrite", "neither a folder"),
        ("transcribe talk.wav --out a.srt --format vtt", "disagree"),
        ("transcribe talk.wav other.wav --out a.srt", "2 inputs"),
        ("lm talk.txt --out ./talk.txt --overwrite", "input"),
        ("lm talk.txt --config clips.tsv --out clips.tsv --overwrite", "input"),
        ("lm missing.txt --out talk.txt", "--overwrite"),
        ("lm talk.txt --out talk.wav/a.arpa", "not a folder"),
        ("train clips.tsv --out talk.txt", "--overwrite"),
        ("train clips.tsv --out talk.wav --overwrite", "input"),
        ("train clips.tsv --out clips.tsv --overwrite", "input"),
        ("enroll talk.txt --out talk.txt --input talk.wav --overwrite", "input"),
        ("enroll yes --out talk.wav --input talk.wav --overwrite", "input"),
        ("enroll yes --out manifest.tsv --keep . --input talk.wav --overwrite", "input"),
        ("eval clips.tsv --plots . --model nowhere/", "--overwrite"),
    ],
)
def test_a_command_refuses_before_it_starts(capsys, command, cause):
    Path("speakers.png").write_text("an earlier plot")
    before = contents()
    assert main(command.split()) == 1
    assert cause in capsys.readouterr().err
    assert contents() == before


def test_a_bad_input_keeps_its_old_transcript_and_the_rest_are_done(loaded, capsys):
    Path("bad.flac").write_text("<html>Not found</html>")
    Path("bad.txt").write_text("good")
    assert main(["transcribe", "bad.flac", "talk.wav", "--out", ".", "--overwrite"]) == 1
    assert "bad.flac" in capsys.readouterr().err
    assert Path("bad.txt").read_text() == "good"
    assert SECOND in Path("talk.txt").read_text().lower()


@pytest.mark.parametrize(
    ("out", "path", "start"),
    [("b.SRT", "b.SRT", "1\n00:"), ("new/b.vtt", "new/b.vtt", "WEBVTT"), ("b.srt/", "b.srt/talk.txt", "Any")],
)
def test_out_names_a_file_and_its_format_or_a_folder(loaded, out, path, start):
    assert main(["transcribe", "talk.wav", "--out", out]) == 0
    assert Path(path).read_text().startswith(start)


def test_text_is_paragraphs_and_each_line_of_several_files_is_named(loaded, capsys):
    encode("two.wav", np.concatenate([SAYS_FIRST, quiet(1), SAYS_SECOND, quiet(3), speech("question")]))
    assert main(["transcribe", "two.wav"]) == 0
    assert capsys.readouterr().out.lower() == f"{FIRST}. {SECOND}.\n\nwhere did you put the keys?\n"
    assert main(["transcribe", "talk.wav", "two.wav"]) == 0
    assert [line.split(": ")[0] for line in capsys.readouterr().out.splitlines()] == ["talk.wav", "two.wav", "two.wav"]


def test_the_size_of_cues_can_be_set_and_text_can_have_times(loaded, capsys):
    assert main(["transcribe", "talk.wav", "--format", "srt", "--line-length", "20", "--lines", "1"]) == 0
    texts = [block.split("\n", 2)[2] for block in capsys.readouterr().out.strip().split("\n\n")]
    assert SECOND in " ".join(texts).lower()
    assert max(map(len, texts)) <= 20
    assert main(["transcribe", "talk.wav", "--times"]) == 0
    assert capsys.readouterr().out.startswith("[00:00:00] Any")
    with pytest.raises(SystemExit):
        main(["transcribe", "talk.wav", "--lines", "0"])
    assert "from 1 to 10" in capsys.readouterr().err


def test_a_chosen_track_is_transcribed_at_its_own_times(loaded, capsys):
    inputs = "-i", SAMPLE, "-itsoffset", "5", "-i", "talk.wav"
    subprocess.run(["ffmpeg", "-v", "error", *inputs, "-map", "0", "-map", "1", "two.mka"], check=True)
    assert main(["transcribe", "two.mka", "--track", "2", "--format", "json"]) == 0
    final = json.loads(capsys.readouterr().out)
    assert SECOND in final["text"].lower()
    assert final["words"][0]["start"] == pytest.approx(5, abs=0.25)


def test_lm_can_write_to_standard_output_when_that_is_a_file():
    with Path("out").open("wb") as out:
        subprocess.run([*STREAMASR, "lm", "talk.txt", "--out", "/dev/stdout"], stdout=out, check=True)
    assert "corrected" in read_arpa(Path("out"))[0]
    assert Path("out").read_text().endswith("\\end\\\n")


def test_lattices_of_one_name_are_all_kept(new_stream, recognizer):
    setup = new_stream(lattices="lattices").setup
    for _ in range(2):
        stream = recognizer.stream(live=False, name="talk")
        stream.setup = setup
        stream.feed(SAYS_SECOND[:16_000])
        stream.flush()
    assert len(list(Path("lattices").glob("*.slf"))) == len(list(Path("lattices").glob("*.svg"))) == 2
    assert transcribe.lattice_name("other/talk.wav", "lattices") == "talk.2"


def test_kept_recordings_are_added_to_those_that_are_there():
    Path("001.wav").write_text("mine")
    Path("manifest.tsv").write_text("path\ttext\n001.wav\tyes")
    Recordings(Path(), []).add(Example("", SAYS_SECOND, ("no",)))
    assert [clip[:2] for clip in read_manifest(Path("manifest.tsv"))] == [
        (Path("001.wav"), "yes"),
        (Path("002.wav"), "no"),
    ]
    assert Path("001.wav").read_text() == "mine"
