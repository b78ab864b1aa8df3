"""Fits the speech detector and writes its weights into the package. Needs the `peers` extra.

    python tools/train_detector.py FluidR3_GM.sf2 MANIFEST...

Speech is labelled by PocketSphinx's forced alignment. Noise is synthesised, and music and sound effects
are put together from a General MIDI sound font, so no recording of noise used in benchmarks is trained on.
"""

import sys
from pathlib import Path

import numpy as np
import soxr
import torch
from pocketsphinx import Decoder
from safetensors.numpy import save_file

from streamasr.audio.detector import BANDS, FLOOR, WEIGHTS
from streamasr.audio.files import read_audio
from streamasr.audio.playback import to_pcm
from streamasr.evaluation.manifest import read_manifest
from streamasr.features.logmel import LogMel
from streamasr.units import RATE

SIZE, FRAMES, BATCH, UPDATES = 64, 800, 32, 5000
rng = np.random.default_rng(0)


def decibels(low, high):
    return 10 ** (rng.uniform(low, high) / 10)


def power(audio):
    energies = np.exp(LogMel(BANDS, 1e-20).push(audio.astype(np.float32)))
    return energies / np.percentile(energies.mean(axis=1), 95).clip(1e-6)


def labelled_speech(manifests):
    """Yield each clip's band energies and speech labels, at three speeds."""
    aligner = Decoder(lm=None, bestpath=False, loglevel="FATAL")
    for clip in (clip for manifest in manifests for clip in read_manifest(Path(manifest))):
        if not all(map(aligner.lookup_word, clip.text.lower().split())):
            continue
        audio = read_audio(clip.path)
        aligner.set_align_text(clip.text.lower())
        aligner.start_utt()
        aligner.process_raw(to_pcm(audio), full_utt=True)
        aligner.end_utt()
        words = [word for word in aligner.seg() or [] if word.word[0].isalpha()]
        for speed in (rng.uniform(0.8, 0.95), 1, rng.uniform(1.05, 1.3)) if words else ():
            energies = power(soxr.resample(audio, RATE * speed, RATE))
            labels = np.zeros(len(energies), np.float32)
            for word in words:
                labels[round(word.start_frame / speed) + 1 : round((word.end_frame + 2) / speed)] = 1
            yield energies, labels


def wiggle(count, knots):
    return np.interp(np.linspace(0, knots, count), np.arange(knots + 1), rng.normal(size=knots + 1))


def sound(kind, font, seconds):
    count = int(seconds * RATE)
    if kind == "sampled":
        speed = 44100 / RATE * 2 ** rng.uniform(-1.5, 1)
        start = rng.integers(font.size - int(count * speed) - 99)
        return soxr.resample(font[start : start + int(count * speed) + 99] / 32768, speed, 1, "LQ")[:count]
    if kind == "tone":
        pitch = 2 ** (rng.uniform(5.5, 12) + wiggle(count, rng.integers(1, 9)) * rng.choice([0, 0, 0.2]))
        harmonics = range(1, 2 if pitch[0] > 900 else rng.integers(2, 8))
        return sum(np.sin(2 * np.pi * k * pitch.cumsum() / RATE) * rng.random() / k for k in harmonics)
    spectrum = np.fft.rfft(rng.normal(size=count))
    tilt = np.arange(1, spectrum.size + 1) ** -rng.uniform(0, 1)
    return np.fft.irfft(spectrum * tilt * np.exp(wiggle(spectrum.size, rng.integers(2, 40))), count)


def noise(font):
    """Return the band energies of one scene: a steady bed, or events from clicks up to long notes."""
    count = (FRAMES + 2) * RATE // 100
    kind = rng.choice(["sampled", "tone", "hiss"], p=[0.5, 0.15, 0.35])
    if rng.random() < 0.25:
        swell = np.exp(wiggle(count, rng.integers(1, 30)) * rng.uniform(0, 0.6))
        return power(sound(kind, font, count / RATE) * swell)[:FRAMES]
    scene, seconds = np.zeros(count + 4 * RATE), 2 ** rng.uniform(-5, 1)
    for start in rng.integers(count, size=int(2 ** rng.uniform(1, 6.5))):
        event = sound(kind, font, seconds * rng.uniform(0.5, 1.9))
        phase = np.linspace(0, 1, event.size)
        event *= np.exp(-phase * rng.uniform(0, 7)) * (phase * 2 ** rng.uniform(2, 9)).clip(0, 1)
        scene[start : start + event.size] += event / (event.std() + 1e-4) * decibels(-8, 0)
    return power(scene)[:FRAMES]


def example(speech, noises):
    """Mix speech and noise as energies, through a random room, microphone and gain."""
    mix, labels = np.zeros((FRAMES, BANDS), np.float32), np.zeros(FRAMES, np.float32)
    at, backdrop = rng.choice([0, rng.integers(FRAMES // 2), FRAMES], p=[0.3, 0.5, 0.2]), decibels(-45, -2)
    while at < FRAMES:
        energies, spoken = speech[rng.integers(len(speech))]
        start = rng.choice([0, spoken.argmax()])
        count = min(len(spoken) - start, FRAMES - at)
        mix[at : at + count] = energies[start : start + count] * decibels(-10, 5)
        labels[at : at + count] = spoken[start : start + count]
        at += count + rng.integers(300)
    if rng.random() < 0.35:
        decay, echo = rng.uniform(0.5, 0.85), mix * decibels(-18, -5)
        for delay in 1, 2, 4, 8, 16:
            echo[delay:] += echo[:-delay] * decay**delay
        mix += echo
    for _ in range(rng.integers(0 if labels.any() else 1, 4)):
        level = backdrop if labels.any() else 1
        mix += np.roll(noises[rng.integers(len(noises))], rng.integers(FRAMES), 0) * level * decibels(-12, 0)
    response = np.exp(wiggle(BANDS, rng.integers(2, 10)) * rng.uniform(0, 1.5))
    if rng.random() < 0.3:
        response[rng.integers(29, BANDS) :] *= decibels(-70, -20)
        response[: rng.integers(4)] *= decibels(-30, 0)
    return np.log(mix * response.astype(np.float32) * decibels(-62, -8) + FLOOR), labels[1::2]


def fit(speech, noises):
    embed, decide = torch.nn.Linear(2 * BANDS, SIZE), torch.nn.Linear(SIZE, 1)
    gru = torch.nn.GRU(SIZE, SIZE, batch_first=True)
    parameters = [*embed.parameters(), *gru.parameters(), *decide.parameters()]
    optimiser = torch.optim.AdamW(parameters, weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=UPDATES, pct_start=0.1)
    # Training sees the overall level scaled down and the spectrum's shape as it is. Both fold into `embed`.
    whiten = (torch.eye(2 * BANDS) - 0.8 / (2 * BANDS)) / 1.5
    centre, state = -12, torch.zeros(1, BATCH, SIZE)
    for update in range(UPDATES):
        batch = zip(*(example(speech, noises) for _ in range(BATCH)), strict=True)
        mel, labels = (torch.tensor(np.array(part)) for part in batch)
        state = state.detach() * (torch.rand(1, BATCH, 1) < 0.7)
        heard, state = gru(embed((mel.reshape(BATCH, -1, 2 * BANDS) - centre) @ whiten).relu(), state)
        loss = torch.nn.functional.binary_cross_entropy_with_logits(decide(heard)[..., 0], labels)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1)
        optimiser.step()
        schedule.step()
        if update % 250 == 0:
            print(update, loss.item(), flush=True)
    folded = embed.weight @ whiten
    layers = {
        "embed": (folded, embed.bias - centre * folded.sum(1)),
        "from_input": (gru.weight_ih_l0, gru.bias_ih_l0),
        "from_state": (gru.weight_hh_l0, gru.bias_hh_l0),
        "decide": (decide.weight, decide.bias),
    }
    return {name: torch.column_stack(layer).detach().numpy() for name, layer in layers.items()}


if __name__ == "__main__":
    torch.manual_seed(0)
    font = np.fromfile(sys.argv[1], "<i2")
    noises = [noise(font) for _ in range(2500)]
    save_file(fit(list(labelled_speech(sys.argv[2:])), noises), WEIGHTS)
