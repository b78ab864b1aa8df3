"""Generated noise and reverberation."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from streamasr.units import RATE, Floats, samples

SCENES, SCENE = 160, 1 << 15
"""So many noises are made, of so many samples, and then used over and over."""
FADED = np.log(1000)
"""An amplitude has died away after falling by 60 dB."""


def wander(rng: np.random.Generator, size: int, knots: int) -> np.ndarray:
    return np.interp(np.linspace(0, knots, size), np.arange(knots + 1), rng.normal(size=knots + 1))


def hiss(rng: np.random.Generator) -> np.ndarray:
    """Anything from white to brown, with resonances."""
    spectrum = np.fft.rfft(rng.normal(size=SCENE))
    octaves = np.log2(1 + np.fft.rfftfreq(SCENE, 1 / RATE) / 100)
    gains = np.interp(octaves, np.linspace(0, octaves[-1], 12), rng.normal(0, 0.6, 12)) - rng.uniform(0, 0.7) * octaves
    return np.fft.irfft(spectrum * np.exp(gains))


def note(rng: np.random.Generator, size: int, octave: float) -> np.ndarray:
    """Harmonics of a pitch that is steady or warbles, near 2 ** octave Hz."""
    pitch = 2 ** (octave + rng.normal(0, 0.3) + rng.choice([0, 0.15]) * wander(rng, size, int(rng.integers(2, 12))))
    orders = np.arange(1, np.clip(RATE / 2 // pitch.max(), 1, 8) + 1)
    return rng.random(orders.size) / orders @ np.sin(np.outer(orders, 2 * np.pi / RATE * pitch.cumsum()), dtype="f")


def events(rng: np.random.Generator, tonal: bool) -> np.ndarray:
    """Notes in one register, from bass to birdsong, or else clicks and knocks, each of which dies away."""
    sound, colour, octave = np.zeros(2 * SCENE), hiss(rng), rng.uniform(7, 12)
    usual = samples(rng.uniform(80, 900) if tonal else rng.uniform(10, 150))
    for start in rng.integers(SCENE, size=rng.integers(4, 20)):
        size = round(usual * rng.uniform(0.5, 1.5))
        event = note(rng, size, octave) if tonal else np.roll(colour, start)[:size]
        sound[start : start + size] += event * np.exp(rng.normal(0, 0.5) - np.linspace(0, FADED / 2, size))
    return sound[:SCENE] + sound[SCENE:]


@cache
def scene(number: int) -> Floats:
    """A hiss that may swell, alone or under events. It has unit power."""
    rng = np.random.default_rng(number)
    sound = hiss(rng) * np.exp(rng.uniform(0, 0.5) * wander(rng, SCENE, int(rng.integers(1, 16))))
    if number % 2:
        above = events(rng, tonal=number % 4 == 1)
        sound = above / above.std() + sound / sound.std() * 10 ** rng.uniform(-2, 0)
    return (sound / sound.std()).astype(np.float32)


def noise(rng: np.random.Generator, size: int) -> Floats:
    return scene(int(rng.integers(SCENES))).take(rng.integers(SCENE) + np.arange(size), mode="wrap")


def babble(voices: Sequence[Floats], rng: np.random.Generator, size: int) -> Floats:
    """Several of the voices at once, backwards so that they say no word. It has unit power."""
    sound = np.zeros(size, np.float32)
    for voice in (voices[index] for index in rng.integers(len(voices), size=rng.integers(4, 10))):
        sound += voice.take(rng.integers(voice.size) - np.arange(size), mode="wrap") / voice.std()
    return sound / (sound.std() + np.float32(1e-9))


def reverberant(audio: Floats, rng: np.random.Generator) -> Floats:
    """Return it as heard in a room with a reverberation time of 0.1 to 0.6 s, and echoes 3 to 15 dB below it."""
    size = samples(rng.uniform(100, 600))
    response = rng.normal(size=size) * np.exp(-np.linspace(0, FADED, size))
    response *= 10 ** (rng.uniform(-15, -3) / 20) / np.linalg.norm(response)
    response[0], length = 1, 1 << (audio.size + size).bit_length()
    spectrum = np.fft.rfft(audio, length) * np.fft.rfft(response.astype(np.float32), length)
    return np.fft.irfft(spectrum)[: audio.size].astype(np.float32)
