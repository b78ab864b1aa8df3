"""Every kind, trained on synthesised commands at several speeds, and run live on others."""

from pathlib import Path

import numpy as np
import pytest

from streamasr.errors import StreamasrError
from streamasr.kinds import KINDS
from streamasr.models.trained.file import write_model
from streamasr.models.trained.hmm import TrainedHmm
from streamasr.protocol import Final, Partial
from streamasr.recognition.recognizer import Recognizer
from streamasr.settings import Settings
from streamasr.training import classifiers, trajectories
from streamasr.training.choice import choose, fit, train
from streamasr.training.plan import Plan
from tests.support import AUDIO, encode, fed, of, pcm, quiet, said, streamasr
from tests.training.commands import COMMANDS, examples, spoken_at

PLANS = [Plan(kind, variant) for kind, variants in KINDS.items() for variant in variants or [""]]
LEXICON = {
    "enter": [("EH", "N", "T", "ER")],
    "yes": [("Y", "EH", "S")],
    "go": [("G", "OW")],
    "to": [("T", "UW")],
    "sleep": [("S", "L", "IY", "P")],
}


def live(path, *parts, **settings):
    return fed(Recognizer(Settings(model=str(path), **settings)).stream(), quiet(0.5), *parts)


@pytest.mark.parametrize(
    "plan",
    [*PLANS, Plan("discrete", "three-streams", "lpcc"), Plan("gmm", lexicon=LEXICON)],
    ids=lambda plan: "-".join(plan[:3]),
)
def test_each_kind_hears_its_commands_live(tmp_path, monkeypatch, plan):
    monkeypatch.setattr(trajectories, "HIDDEN", (64, 9, 64))
    monkeypatch.setattr(classifiers, "HIDDEN", (64, 64))
    write_model(tmp_path / "model", fit(examples(), plan))
    events = live(tmp_path / "model", *(part for name in COMMANDS for part in (spoken_at(name, 1.02) / 2, quiet(1))))
    assert said(of(Final, events)) == list(COMMANDS.values())
    assert of(Partial, events)
    assert of(Final, events)[0].start == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize("kind", ["", "gmm", "fuzzy", "interval"])
@pytest.mark.parametrize("takes", [1, 5])
def test_speech_that_was_not_taught_is_rejected(tmp_path, kind, takes):
    reasons = []
    write_model(tmp_path / "model", train(examples(takes), Plan(kind), reasons.append))
    assert kind or reasons[-1].startswith("Chose dtw: ")
    finals = of(Final, live(tmp_path / "model", AUDIO, quiet(1), spoken_at("enter", 1), quiet(1)))
    assert (finals[0].reason, said(finals)) == ("rejected", ["enter"])
    assert finals[-1].certain is (True if kind == "interval" else None)


@pytest.mark.parametrize("kind", ["gmm", "dtw"])
def test_models_stored_in_format_1_still_work(kind):
    finals = of(
        Final, live(Path(__file__).parent / f"format1/{kind}.model", spoken_at("sleep", 1), quiet(1), AUDIO, quiet(1))
    )
    assert said(finals) == ["go to sleep"]


@pytest.mark.parametrize("kind", ["gmm", "svm"])
def test_an_hmm_waits_for_just_the_frames_that_its_scores_depend_on(kind):
    model = TrainedHmm(fit(examples(1), Plan(kind)))
    cepstra = np.random.default_rng(0).normal(size=(41, 13)).astype(np.float32)
    before = model.score(cepstra)
    cepstra[20] += 10
    changed = np.flatnonzero((model.score(cepstra) != before).any(axis=1))
    assert 20 - changed[0] == changed[-1] - 20 == model.stages().reach


def test_a_kind_is_not_tried_once_it_cannot_win():
    said = []
    assert choose(examples(), Plan(), True, said.append).kind == "dtw"
    assert said[:-1] == ["dtw: 0 errors in 25 held-out words"]


def test_a_word_is_not_certain_under_a_wide_bound(tmp_path):
    write_model(tmp_path / "model", fit(examples(), Plan("interval", bound=3000)))
    assert of(Final, live(tmp_path / "model", spoken_at("enter", 1), quiet(1)))[0].certain is False


def test_a_grammar_restricts_an_hmm_and_is_refused_by_templates(tmp_path):
    (tmp_path / "grammar").write_text("enter\ngo to sleep")
    for kind in "gmm", "dtw":
        write_model(tmp_path / kind, fit(examples(), Plan(kind).checked()))
    audio = spoken_at("enter", 1), quiet(1)
    assert [final.rule for final in of(Final, live(tmp_path / "gmm", *audio, grammar=f"{tmp_path}/grammar"))] == [
        "enter"
    ]
    with pytest.raises(StreamasrError, match="cannot use 'grammar'"):
        live(tmp_path / "dtw", *audio, grammar=f"{tmp_path}/grammar")


def test_enrol_retrain_and_compare(tmp_path):
    session = [
        part
        for speed in (0.95, 1, 1.05)
        for name in COMMANDS
        for part in (quiet(0.5), spoken_at(name, speed), quiet(0.7))
    ]
    (tmp_path / "phrases.txt").write_text("Phrases\r\n" + "\r\n\r\n".join(COMMANDS.values()))
    (tmp_path / "session").write_bytes(pcm(*session))
    with (tmp_path / "session").open("rb") as audio:
        flags = "--examples=3", "--input=-", "--keep=kept", "--out=mine"
        enrolled = streamasr("enroll", "phrases.txt", *flags, cwd=tmp_path, stdin=audio)
    assert "[9/9] Say: go to sleep" in enrolled.stdout and "Chose" in enrolled.stdout
    assert (tmp_path / "mine").stat().st_mode & 0o777 == 0o600
    assert streamasr("train", "kept/manifest.tsv", "--kind=gmm", "--out=other", cwd=tmp_path).returncode == 0
    flags = "--model=mine", "--against=other", "--confusions", "--plots=plots", "--no-reject"
    report = streamasr("eval", "kept/manifest.tsv", *flags, cwd=tmp_path).stdout
    assert report.startswith("WER 0.00% over 15 words") and "McNemar" in report
    assert (tmp_path / "plots/confusions.png").read_bytes().startswith(b"\x89PNG")


def test_bad_recordings_are_all_named_before_training(tmp_path):
    encode(tmp_path / "silent.wav", np.zeros(16_000, np.float32))
    encode(tmp_path / "short.wav", AUDIO[8000:9000])
    (tmp_path / "broken.wav").write_text("no audio")
    (tmp_path / "list.csv").write_text("Path;Text\nsilent.wav;yes\nshort.wav;yes\nbroken.wav;yes")
    error = streamasr("train", "list.csv", "--out=model", cwd=tmp_path).stderr
    assert all(text in error for text in ("silent.wav is silent", "short.wav is too short", "broken.wav"))
    assert not (tmp_path / "model").exists()
