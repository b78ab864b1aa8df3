"""Groups stretches of speech by voice: agglomerative clustering, in which little speech is little evidence."""

import numpy as np

from streamasr.features.frames import product
from streamasr.speakers.voices import Voices, unit

DOUBT_FRAMES = 60
"""What was said, and what was said around it, move the voice of so many frames as far as the threshold allows."""
AMPLE_FRAMES = 4000
"""The more someone says, the more odd phrases gather. So beyond so many frames, only two voices' shares count."""
BRIEF_FRAMES = 8
THRESHOLD = 0.27
"""Voices further apart are two speakers'. With much speech from each, it is a cosine of 0.73."""
BLOCK = 128
"""So many stretches are compared with each other at once."""


def as_evidence(phrases: Voices) -> Voices:
    """Discount brief phrases. A lone "No." is more like other noes than like its speaker, however often it is said."""
    return phrases.weighted(np.minimum(1, phrases.frames / BRIEF_FRAMES))


def distances(directions: np.ndarray, frames: np.ndarray, one: int) -> np.ndarray:
    """Return the cosine distance from `one` voice to each other, discounted for short ones as in Ward's method."""
    cosines = product(directions, directions[one, :, None])[:, 0]
    doubt = DOUBT_FRAMES * np.maximum(1, (frames + frames[one]) / AMPLE_FRAMES)
    apart = (1 - cosines) / (1 + doubt / frames + doubt / frames[one])
    apart[one] = np.inf
    return apart


def cluster(voices: Voices, most: int, threshold: float = 0.0) -> np.ndarray:
    """Return each stretch's group. The nearest two are merged while there are over `most`, or they are nearer than
    `threshold`. Each stretch has some frames."""
    sums, frames, directions = voices.sums.astype(float), voices.frames.astype(float), unit(voices.sums)
    groups, gone = np.arange(len(frames)), np.zeros(len(frames), bool)
    table = np.array([distances(directions, frames, one) for one in range(len(frames))])
    for count in range(len(frames), 1, -1):
        kept, merged = divmod(int(table.argmin()), len(table))
        if count <= most and table[kept, merged] >= threshold:
            break
        groups[groups == merged], gone[merged] = kept, True
        sums[kept] += sums[merged]
        frames[kept] += frames[merged]
        directions[kept] = unit(sums[kept])
        table[kept] = table[:, kept] = np.where(gone, np.inf, distances(directions, frames, kept))
        table[merged] = table[:, merged] = np.inf
    return np.unique(groups, return_inverse=True)[1]


def condensed(voices: Voices) -> Voices:
    """Return at most BLOCK voices for any number, in linear time, by halving each block of them."""
    while len(voices.frames) > BLOCK:
        blocks = (voices.at(slice(first, first + BLOCK)) for first in range(0, len(voices.frames), BLOCK))
        voices = Voices.joined([block.pooled(cluster(block, BLOCK // 2)) for block in blocks])
    return voices
