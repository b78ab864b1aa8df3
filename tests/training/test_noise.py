"""Noise: what is generated for training, and what is found and masked in recognition."""

from itertools import product

import numpy as np
import pytest

from streamasr.features.background import (
    FITFUL_SHARE,
    MASKING,
    background,
    main_extent,
    possible_main_extents,
    speech_in,
)
from streamasr.features.cepstra import Energies
from streamasr.features.frames import HOP
from streamasr.models.trained.verifier import References
from streamasr.training.augmentation import COPIES, NOISY_PAUSE, PAUSE, in_noise, varied
from streamasr.training.calibration import reference_arrays, spectra_of
from streamasr.training.examples import Example
from streamasr.training.hmms import BREAKING_OFF, bigram_of, first_alignment
from streamasr.training.noise import reverberant
from streamasr.training.plan import Plan
from streamasr.training.templates import spectral_recipe
from streamasr.units import RATE
from tests.training.commands import examples


def bands_with_a_word(pause, noise=0.0):
    """Forty frames of unit energy, between two pauses."""
    return np.pad(np.ones((40, 3), np.float32), ((pause, pause), (0, 0))) + np.float32(noise)


def test_steady_noise_is_subtracted_and_masked():
    noise = np.array([0.01, 0.02, 0.03])
    speech, peak = speech_in(bands_with_a_word(40, noise)), 1 - noise.mean()
    assert speech.extent == slice(38, 82)
    assert speech.bands[2] == pytest.approx((1 - noise) / peak, rel=1e-5)
    assert speech.mask == pytest.approx(MASKING * noise / peak, rel=1e-5)


def test_a_trimmed_word_is_not_its_own_background():
    assert not background(np.hanning(44).astype(np.float32)[:, None] ** 2).any()


def test_a_far_click_is_no_part_of_the_speech_but_a_last_word_is():
    bands = bands_with_a_word(60)
    bands[10:12], bands[130:150] = 0.5, 0.2
    assert speech_in(bands).extent == slice(58, 152)


def test_knocks_on_both_sides_are_background_though_most_of_the_pause_is_silent():
    bands = bands_with_a_word(40)
    bands[::10] += 0.05
    assert background(bands) == pytest.approx([FITFUL_SHARE * 2 * 0.05 / 26] * 3)  # The last 26 frames have two.


def test_noise_is_as_far_below_the_peak_as_asked():
    rng, tone = np.random.default_rng(0), Example("", np.sin(np.arange(HOP * 10, dtype=np.float32)), ("a",))
    powers = [np.square(in_noise(tone, rng, -20).audio[:NOISY_PAUSE]).mean() for _ in range(300)]
    assert 10 * np.log10(np.mean(powers) / 0.5) == pytest.approx(-20, abs=1)


def test_echoes_follow_the_sound_and_are_weaker():
    click = np.eye(1, RATE, 100, np.float32)[0]
    heard = reverberant(click, np.random.default_rng(0))
    assert heard[:101] == pytest.approx(click[:101], abs=1e-5)
    assert -15.1 < 10 * np.log10(np.square(heard[101:]).sum()) < -3


def test_a_lone_example_is_heard_in_many_different_rooms():
    assert len({one.audio.tobytes() for one in varied(examples(1)[:1])}) == COPIES


def test_no_word_learns_the_noise_around_it():
    aligned = first_alignment(examples(), Plan("gmm"))
    states = np.split(aligned.counts.likeliest(len(aligned.corpus.features)), aligned.corpus.bounds[1:-1])
    clear = PAUSE // HOP // 2
    assert all(one.any() and not one[:clear].any() and not one[-clear:].any() for one in states)


def test_a_command_seldom_breaks_off_but_another_may_follow_it():
    backoffs = {word: backoff for (word,), (_, backoff) in bigram_of(examples(), connected=False)[0]}
    assert [backoffs[word] for word in ("<s>", "go", "to")] == [BREAKING_OFF] * 3
    assert backoffs["sleep"] == pytest.approx(np.log(1.5 / 5))  # Kneser-Ney's discount, of five examples.


def test_a_template_matches_its_own_example_exactly_whatever_is_stored_beside_it():
    recipe = spectral_recipe(taught := examples(1))
    spectra = spectra_of(recipe, taught)
    references = References(recipe, list(spectra), reference_arrays(recipe, spectra))
    for one in taught:
        assert references.distances(speech_in(Energies(recipe).push(one.audio)))[one.phrase].own < 1e-3


@pytest.mark.parametrize("seed", range(20))
def test_every_extent_that_doubtful_frames_can_give_is_foreseen(seed):
    rng = np.random.default_rng(seed)
    surely, doubtful = np.isin(range(40), rng.choice(40, 10)), rng.choice(40, 6, replace=False)
    cases = [surely | np.isin(range(40), doubtful[list(chosen)]) for chosen in product([False, True], repeat=6)]
    found = [(extent.start, extent.stop) for extent in map(main_extent, cases)]
    assert set(found) <= possible_main_extents(surely, cases[-1])


def test_a_far_click_that_may_be_loud_leaves_the_extent_certain():
    word = np.isin(range(100), range(50, 80))
    assert possible_main_extents(word, word | (np.arange(100) == 5)) == {(48, 82)}
