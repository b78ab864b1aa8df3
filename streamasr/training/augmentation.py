"""Sets examples among backgrounds like those that a microphone will hear."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import ceil

import numpy as np
import soxr

from streamasr.features.frames import HOP
from streamasr.protocol import Word
from streamasr.training.examples import Example, is_connected
from streamasr.training.noise import babble, noise, reverberant
from streamasr.units import RATE, Floats, samples

PAUSE, NOISY_PAUSE = samples(160), samples(300)
QUIET_DB, NOISY_DB, SENTENCE_DB = (-70, -30), (-24, -6), (-80, -45)
"""How far the noise is below the loudest 10 ms, which in a word are about 6 dB above its mean."""
COPIES, WARP = 20, 12
REVERBERANT, BABBLING = 0.3, 0.2
"""The shares of noisy examples that have echoes, and voices for their noise."""


def with_pauses(example: Example, pause: int) -> Example:
    times = [Word(word.word, word.start + pause / RATE, word.end + pause / RATE, 1) for word in example.times]
    return example._replace(audio=np.pad(example.audio, pause), times=times)


def mixed(example: Example, sound: Floats, noise_db: float) -> Example:
    """sound: of unit power."""
    audio = example.audio
    peak = np.sqrt(np.square(audio[: audio.size // HOP * HOP]).reshape(-1, HOP).mean(axis=1).max())
    return example._replace(audio=(audio + sound * peak * 10 ** (noise_db / 20)).astype(np.float32))


def in_quiet(example: Example, rng: np.random.Generator, noise_db: float) -> Example:
    """Return the example with a pause on either side, under a faint hiss."""
    example = with_pauses(example, PAUSE)
    white = rng.standard_normal(example.audio.size + HOP, np.float32)
    hiss = np.convolve(white, rng.uniform(0, 0.95) ** np.arange(32))[HOP : white.size]
    return mixed(example, (hiss / hiss.std()).astype(np.float32), noise_db)


def in_noise(example: Example, rng: np.random.Generator, noise_db: float, voices: Sequence[Floats] = ()) -> Example:
    """Return the example with a longer pause on either side, under some noise, and perhaps with echoes."""
    example = with_pauses(example, NOISY_PAUSE)
    if rng.random() < REVERBERANT:
        example = example._replace(audio=reverberant(example.audio, rng))
    source = partial(babble, voices) if voices and rng.random() < BABBLING else noise
    return mixed(example, source(rng, example.audio.size), noise_db)


def at_speed(example: Example, speed: float) -> Example:
    times = [Word(word.word, word.start / speed, word.end / speed, 1) for word in example.times]
    return example._replace(audio=soxr.resample(example.audio, round(RATE * speed), RATE), times=times)


def varied(examples: Sequence[Example]) -> Iterator[Example]:
    """Yield commands in quiet and in noise by turns, until each word has at least COPIES. Sentences are for any
    speaker, so each comes at a random speed, which moves its formants as another voice would."""
    rng, each = np.random.default_rng(0), len(examples) / len({word for example in examples for word in example.words})
    if is_connected(examples):
        for example in examples:
            yield in_quiet(at_speed(example, rng.integers(-WARP, WARP + 1) / 100 + 1), rng, rng.uniform(*SENTENCE_DB))
        return
    noisy = partial(in_noise, voices=[example.audio for example in examples])
    for copy in range(max(2, ceil(COPIES / each))):
        setting, levels = (noisy, NOISY_DB) if copy % 2 else (in_quiet, QUIET_DB)
        yield from (setting(example, rng, rng.uniform(*levels)) for example in examples)
