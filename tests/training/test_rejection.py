"""What a model of commands accepts, with default settings."""

from functools import cache

import numpy as np
import pytest
from msgspec.structs import replace

from streamasr.errors import StreamasrError
from streamasr.evaluation.scoring import spoken
from streamasr.kinds import KINDS
from streamasr.models.trained.file import write_model
from streamasr.recognition.recognizer import Recognizer
from streamasr.settings import Settings
from streamasr.training import classifiers
from streamasr.training.calibration import QUIET, Hearing, limit_in
from streamasr.training.choice import train
from streamasr.training.plan import Plan
from tests.support import AUDIO, quiet
from tests.training.commands import COMMANDS, examples, spoken_at


@cache
def trained(kind):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(classifiers, "HIDDEN", (64, 64))
        return train(examples(), Plan(kind))


def hearing(folder, model):
    write_model(folder / "model", model)
    recognizer = Recognizer(Settings(model=str(folder / "model")))
    return lambda *parts: spoken(recognizer.transcribe(np.concatenate(parts)))


def in_a_hum(audio):
    """Mains hum and white noise, 10 dB below the speech."""
    padded = np.pad(audio, 8000)
    noise = np.random.default_rng(0).normal(size=padded.size) + np.sign(np.sin(np.arange(padded.size) * np.pi / 160))
    return (padded + noise / noise.std() * audio.std() / 10**0.5).astype(np.float32)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_accepts_what_was_taught_even_in_noise_and_nothing_else(tmp_path, kind):
    hear = hearing(tmp_path, trained(kind))
    for name, text in COMMANDS.items():
        audio = spoken_at(name, 1.02)
        assert [hear(audio), hear(quiet(1), audio / 4, quiet(1)), hear(in_a_hum(audio))] == [text] * 3
    assert [hear(AUDIO[start : start + 9000]) for start in (3000, 12_000, 24_000)] == [""] * 3


def test_one_poor_take_among_few_does_not_loosen_the_limit():
    takes = [Hearing(-9, mismatch) for mismatch in np.linspace(4, 5, 20)]
    usual, spoiled = (limit_in(QUIET, heard, taught=True).mismatch for heard in (takes, [*takes[:-1], Hearing(-9, 12)]))
    assert 5 < usual == spoiled < 7


def test_commands_that_were_taught_apart_are_accepted_together(tmp_path):
    hear = hearing(tmp_path, trained("gmm"))
    assert hear(quiet(0.5), spoken_at("yes", 1), quiet(0.1), spoken_at("sleep", 1), quiet(1)) == "yes go to sleep"


def test_a_verifier_that_does_not_fit_together_is_refused(tmp_path):
    header, arrays = model = trained("dtw")
    fewer = replace(header, verification=replace(header.verification, names=["yes"]))
    changes = {"verifier_bounds": arrays["owners"]}, {"verifier_spectra": -arrays["verifier_spectra"]}
    for damaged in model._replace(header=fewer), *(model._replace(arrays=arrays | change) for change in changes):
        with pytest.raises(StreamasrError, match="is damaged"):
            hearing(tmp_path, damaged)
