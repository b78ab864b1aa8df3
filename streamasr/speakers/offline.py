"""Labels a whole recording's finals."""

from collections.abc import Iterable

import numpy as np

from streamasr.protocol import Final
from streamasr.speakers.clustering import BLOCK, THRESHOLD, as_evidence, cluster, condensed
from streamasr.speakers.splitting import Splitter
from streamasr.speakers.turns import best_speakers, change_costs, phrases
from streamasr.speakers.voices import Voices

ROUNDS = 3


def word_speakers(words: Voices, costs: np.ndarray, count: int) -> np.ndarray:
    """Cluster the phrases. Then, by turns, give the words to the speakers and take the speakers from their words."""
    speakers, path = as_evidence(words.pooled(phrases(words, costs))), np.zeros(len(costs), np.intp)
    for _ in range(ROUNDS if words.frames.any() else 0):
        speakers = condensed(speakers.at(speakers.frames > 0))
        speakers = speakers.pooled(cluster(speakers, count) if count else cluster(speakers, BLOCK, THRESHOLD))
        path = best_speakers(words, costs, speakers.sums)
        speakers = words.pooled(path)
    return path


def label_recording(heard: Iterable[tuple[Final, Voices]], count: int = 0) -> list[Final]:
    """Return finals of one speaker each. Speakers are numbered from 1 as they first speak.

    heard: finals that have words, each with its words' voices. count: of the speakers, or 0 if it is not known.
    """
    if not (pairs := list(heard)):
        return []
    finals, voices = zip(*pairs, strict=True)
    costs = np.concatenate([change_costs(final) for final in finals])
    path = word_speakers(Voices.joined(voices), costs, count).tolist()
    names = {speaker: str(number) for number, speaker in enumerate(dict.fromkeys(path), 1)}
    labels, splitter = map(names.__getitem__, path), Splitter()
    return [part for final in finals for part in splitter.split(final, [next(labels) for _ in final.words])]
