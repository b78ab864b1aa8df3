import numpy as np
import pytest
import soxr

from streamasr.features.logmel import LogMel, mel_filters
from streamasr.features.normalise import MelNormaliser
from streamasr.units import RATE
from tests.support import SAYS_FIRST, quiet


def normalised(pause):
    sentence = np.pad(SAYS_FIRST, (0, 5 * RATE - SAYS_FIRST.size)) + quiet(5)
    mel = LogMel(128).push(np.concatenate([sentence, pause]))
    return MelNormaliser(128).apply(mel, mel)


def test_digital_silence_is_normalised_as_an_ordinary_pause():
    muted, natural = normalised(np.zeros(2 * RATE, np.float32)), normalised(quiet(2))
    assert abs(muted.mean(axis=0)).max() < 1e-3
    assert abs(muted - natural)[:300].mean() < 0.15


def test_bands_above_the_speech_are_masked_whatever_the_pauses_hold():
    narrow = soxr.resample(soxr.resample(SAYS_FIRST, RATE, 8000), 8000, RATE)
    mel = LogMel(128).push(np.concatenate([quiet(0.5), narrow, quiet(0.5)]))
    four_khz = mel_filters(128)[128].argmax()
    spread = MelNormaliser(128).apply(mel, mel).std(axis=0)
    assert spread[: four_khz - 3] == pytest.approx(1, abs=1e-3)
    assert not spread[four_khz + 3 :].any()
    assert normalised(quiet(1)).std(axis=0) == pytest.approx(1, abs=1e-3)
