"""Fits the projection that tells speakers apart, and writes it into the package.

    python -m tools.train_speakers SPEECH_FOLDER

The speakers of training splits are spliced into conversations, since a frame depends on who else speaks in its
segment. The default model's lower layers encode those, as files and live, and linear discriminant analysis is
fitted to their outputs.
"""

import sys
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr
from safetensors.numpy import save_file
from scipy.linalg import eigh
from scipy.signal import lfilter

from streamasr.audio.detector import STEP, Detector
from streamasr.audio.files import read_audio
from streamasr.features.logmel import LogMel
from streamasr.features.normalise import RunningNormaliser
from streamasr.models.parakeet.cache import CONTEXT, SECTIONS, Cache
from streamasr.models.parakeet.encoder import Encoder
from streamasr.models.parakeet.model import prepare
from streamasr.models.parakeet.network import Network
from streamasr.models.parakeet.streaming import FRAME, WINDOW, StreamingConformer
from streamasr.models.parakeet.tdt import DEPTHS
from streamasr.nn.scheduler import run_alone
from streamasr.nn.weights import load_weights
from streamasr.speakers.voices import LAYER, WEIGHTS, Projection
from streamasr.units import RATE, Floats, Ints
from tools.benchmark.speakers import clips_by_speaker

SETS = {"an4-train": (25, [1.0]), "audiobooks": (60, [0.9, 1.0, 1.1]), "phones": (60, [0.9, 1.0, 1.1])}
"""The seconds that are taken of each voice, and the speeds at which a speaker is played. Each makes another voice."""
GROUP_SIZES = 2, 3, 1, 4
GROUPS = {"an4-train": 25, "audiobooks": 4, "phones": 2}
"""How many live conversations each set's speakers are dealt into."""
DIMENSIONS, SHRINKAGE, PHRASE_FRAMES, PHRASE_WEIGHT = 96, 0.5, 20, 6


class Conversation(NamedTuple):
    """outputs: (frames, size) of the encoder's lower layers. speakers: (frames,) who speaks in each, or -1."""

    outputs: Floats
    speakers: Ints


def turns_of(clips, seconds, speed, random):
    """Return some of a speaker's audio, in pieces as long as turns are."""
    parts = []
    for at in random.permutation(len(clips)):
        if sum(map(len, parts)) < seconds * RATE:
            parts.append(soxr.resample(read_audio(clips[at].path), RATE * speed, RATE))
    audio = np.concatenate(parts)[: seconds * RATE]
    ends = np.cumsum(np.clip(random.lognormal(1, 0.7, seconds), 0.5, 12) * RATE // FRAME * FRAME).astype(int)
    return np.split(0.05 * audio / audio.std(), ends[ends < len(audio)])[:-1]


def segments(turns, random):
    """Yield the audio of a few turns at a time, as the encoder would get it, and whose turn each frame is."""
    audio, speakers, wanted = [], [], 0
    for speaker, turn in turns:
        turn = np.pad(turn * 10 ** random.uniform(-0.25, 0.25), (0, random.integers(1, 8) * FRAME))
        if audio and sum(map(len, audio)) + len(turn) > wanted:
            yield np.concatenate(audio), np.array(speakers)
            audio, speakers = [], []
        wanted = wanted if audio else random.uniform(0.3, 1) * WINDOW
        audio.append(turn)
        speakers += [speaker] * (len(turn) // FRAME)
    yield np.concatenate(audio), np.array(speakers)


def lower_outputs(encoder, audio):
    bands, cache = encoder.shape.num_mel_bins, Cache(encoder.shape)
    mel = LogMel(bands).push(audio)
    frames = len(encoder.encode(RunningNormaliser(bands).apply(mel, mel), 0, cache, [0] * SECTIONS))
    return cache.inputs[-1, CONTEXT : CONTEXT + frames].copy()


def with_noise(audio, pole, level, random):
    noise = lfilter([1], [1, -pole], random.standard_normal(len(audio)))
    return (audio + level * noise / noise.std()).astype(np.float32)


def is_speech(audio):
    return np.resize(Detector().push(audio), (len(audio) // FRAME, FRAME // STEP)).mean(axis=1) > 0.5


def conversation(voices, encoder, random):
    """voices: each one's turns. They are shuffled together, over noise of some colour and level."""
    turns = [(speaker, turn) for speaker, own in enumerate(voices) for turn in own]
    pole, level = random.uniform(0, 0.98), 0.05 * 10 ** random.uniform(-3, -0.75)
    outputs, speakers = [], []
    for audio, whose in segments([turns[at] for at in random.permutation(len(turns))], random):
        audio = with_noise(audio, pole, level, random)
        outputs.append(lower_outputs(encoder, audio))
        speakers.append(np.where(is_speech(audio), whose, -1))
    return Conversation(np.concatenate(outputs), np.concatenate(speakers))


def conversations(speech, encoder):
    random = np.random.default_rng(0)
    for folder, (seconds, speeds) in SETS.items():
        clips = clips_by_speaker(speech / folder)
        names, sizes = iter(clips), cycle(GROUP_SIZES)
        while group := list(islice(names, next(sizes))):
            for speed in speeds:
                voices = [turns_of(clips[name], seconds, speed, random) for name in group]
                yield conversation(voices, encoder, random)


def live_conversation(speech, folder, group, encoder, halting):
    """Live, a conversation is one long segment, or if it is `halting`, many short ones. The statistics drift with who
    has spoken lately, and how loudly."""
    random, clips = np.random.default_rng([halting, *"".join(group).encode()]), clips_by_speaker(speech / folder)
    gains = 10 ** random.uniform(-0.4, 0.4, len(group))
    voices = [turns_of(clips[name], SETS[folder][0], 1.0, random) for name in group]
    turns = [(speaker, gains[speaker] * turn) for speaker, own in enumerate(voices) for turn in own]
    pole, level = random.uniform(0, 0.98), 0.05 * 10 ** random.uniform(-3, -1)
    stream, outputs, speakers, heard = StreamingConformer(encoder, DEPTHS, run_alone), [], [], 0
    for speaker, turn in (turns[at] for at in random.permutation(len(turns))):
        audio = with_noise(np.pad(turn, (random.integers(15) * FRAME, 3 * FRAME)), pole, level, random)
        stream.push(audio)
        lower = stream.final_pass(heard := heard + len(audio)).lower
        outputs.append(lower[-(len(audio) // FRAME) :].copy())
        speakers.append(np.where(is_speech(audio), speaker, -1))
        if halting and random.random() < 0.5:
            stream.end_segment(keep=True)
            heard = 0
    return Conversation(np.concatenate(outputs), np.concatenate(speakers))


def live_groups(speech):
    for folder in SETS:
        names = list(clips_by_speaker(speech / folder))
        yield from ((folder, names[first :: GROUPS[folder]]) for first in range(GROUPS[folder]))


def scatter(voices, count):
    """Return the covariance, within speakers, of the means of so many frames in a row."""
    runs = [
        frames[: len(frames) // count * count].reshape(-1, count, frames.shape[1]).mean(axis=1) for frames in voices
    ]
    return np.cov(np.concatenate([own - frames.mean(axis=0) for own, frames in zip(runs, voices, strict=True)]).T)


def fit(voices):
    """Return the discriminants, each scaled to unit variance. Scaled by the variance within speakers alone, the first
    few, such as sex, would drown the rest. voices: each one's (frames, size) outputs."""
    means = np.array([frames.mean(axis=0) for frames in voices])
    # What varies from frame to frame averages out over a phrase. What the context does to a whole phrase does not.
    within = (scatter(voices, 1) + PHRASE_WEIGHT * scatter(voices, PHRASE_FRAMES)) / 2
    ratios, directions = eigh(np.cov(means.T), within + SHRINKAGE * np.diag(np.diag(within)))
    return Projection(means.mean(axis=0), directions[:, -DIMENSIONS:] / np.sqrt(1 + ratios[-DIMENSIONS:]))


if __name__ == "__main__":
    network = load_weights(prepare("parakeet"), Network)
    speech, encoder = Path(sys.argv[1]), Encoder(network._replace(layers=network.layers[:LAYER]), threads=1)
    live = [live_conversation(speech, *group, encoder, halting) for group in live_groups(speech) for halting in (0, 1)]
    spliced = [*conversations(speech, encoder), *live]
    projection = fit([outputs[whose == one] for outputs, whose in spliced for one in range(whose.max() + 1)])
    save_file(
        {name: np.ascontiguousarray(values, np.float16) for name, values in projection._asdict().items()}, WEIGHTS
    )
