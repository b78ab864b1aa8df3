import numpy as np

from streamasr.features.logmel import LogMel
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
