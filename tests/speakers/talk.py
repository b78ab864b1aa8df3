"""Made-up conversations, in which each frame is its speaker's direction and noise."""

import numpy as np

from streamasr.protocol import Final, Word
from streamasr.speakers.voices import Voices, unit

WORD_FRAMES, WORD_SECONDS = 4, 0.32
DIRECTIONS = unit(np.random.default_rng(0).normal(size=(40, 96)) + 0.5)
"""Any two have a cosine of about 0.2."""


def final_of(text, start=0.0, **fields):
    """Each word is written as given. One that ends in ~ is said, and has nothing written."""
    words = [
        Word(word.strip(".,?~").lower(), at, at + WORD_SECONDS, 1.0, "" if word.endswith("~") else word)
        for number, word in enumerate(text.split())
        for at in [start + number * WORD_SECONDS]
    ]
    return Final(
        1, "endpoint", start, words[-1].end, " ".join(filter(None, (w.written for w in words))), words, **fields
    )


def voices_of(speakers, random):
    """speakers: each word's."""
    frames = 5 * DIRECTIONS[speakers][:, None] + random.normal(size=(len(speakers), WORD_FRAMES, 96))
    return Voices(frames.sum(axis=1), np.full(len(speakers), WORD_FRAMES))


def conversation(speakers, finals, seed=0):
    """Return finals of one to three sentences by any of the speakers, with their voices; and each word's speaker."""
    random, heard, truth = np.random.default_rng(seed), [], []
    for _ in range(finals):
        sentences = [(random.choice(speakers), random.integers(3, 16)) for _ in range(random.integers(1, 4))]
        text = " ".join("word " * (length - 1) + "end." for _, length in sentences)
        whose = [int(speaker) for speaker, length in sentences for _ in range(length)]
        heard.append((final_of(text, len(truth) * WORD_SECONDS), voices_of(whose, random)))
        truth += whose
    return heard, truth


def labels_of(finals):
    return [final.speaker for final in finals for _ in final.words]


def numbered(speakers):
    order = list(dict.fromkeys(speakers))
    return [str(order.index(speaker) + 1) for speaker in speakers]
