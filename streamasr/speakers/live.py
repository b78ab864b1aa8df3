"""Labels finals as they come."""

import numpy as np

from streamasr.protocol import Final
from streamasr.settings import MOST_SPEAKERS
from streamasr.speakers.clustering import AMPLE_FRAMES, THRESHOLD, as_evidence, cluster
from streamasr.speakers.splitting import Splitter
from streamasr.speakers.turns import best_speakers, change_costs, phrases
from streamasr.speakers.voices import Voices, totals

REMEMBERED = 2 * MOST_SPEAKERS
"""All that has been said is kept as so many voices, so time and memory for a final do not grow."""
AT_FIRST, COUNTED, OPENING_FRAMES = 0.7 * THRESHOLD, 0.55 * THRESHOLD, 1500
"""Thresholds. A newcomer's words are mislabelled until they are found, so less evidence is asked for than in a file
while newcomers are likely: as a conversation opens, and if they are known to be there."""


def paired(votes: np.ndarray) -> dict[int, int]:
    """Give speakers the labels that most of their speech has had, and no two the same. votes: (speakers, labels)."""
    labels: dict[int, int] = {}
    for speaker, label in sorted(np.argwhere(votes).tolist(), key=lambda pair: -votes[*pair]):
        if speaker not in labels and label not in labels.values():
            labels[speaker] = label
    return labels


class LiveLabeller:
    """With each final, all the speech so far is clustered afresh, so an early mistake does not lead to more.

    count: of the speakers, or 0 if it is not known.
    """

    def __init__(self, count: int = 0) -> None:
        self._count, self._most = count, count or MOST_SPEAKERS
        self._splitter = Splitter()
        self._heard: list[Voices] = []
        self._votes = np.zeros((0, self._most))
        """For each voice that has been heard, how many of its frames had each label."""
        self._last = 0

    def label(self, final: Final, words: Voices) -> list[Final]:
        """Return a final for each turn in this one, which has words. words: their voices."""
        labels = self._labels(words, change_costs(final)) if words.frames.any() else [self._last] * len(final.words)
        self._last = labels[-1]
        return self._splitter.split(final, [str(label + 1) for label in labels])

    @property
    def _threshold(self) -> float:
        opening = float(np.interp(self._votes.sum(), [0, OPENING_FRAMES], [AT_FIRST, THRESHOLD]))
        return COUNTED if self._count else opening

    def _labels(self, words: Voices, costs: np.ndarray) -> list[int]:
        numbers = phrases(words, costs)
        new = as_evidence(words.pooled(numbers))
        heard = Voices.joined([*self._heard, new.at(new.frames > 0)])
        groups = cluster(heard, self._most, self._threshold)
        known = paired(totals(self._votes, groups[: len(self._votes)]))
        last = next((speaker for speaker, label in known.items() if label == self._last), None)
        path = best_speakers(words, costs, heard.pooled(groups).sums, last).tolist()
        for speaker in dict.fromkeys(path):
            if speaker not in known:
                known[speaker] = self._spare(set(known.values()))
        labels = [known[speaker] for speaker in path]
        votes = totals(np.eye(self._most)[labels] * words.frames[:, None], numbers)[new.frames > 0]
        self._remember(heard, np.concatenate([self._votes, votes]), groups)
        return labels

    def _remember(self, heard: Voices, votes: np.ndarray, speakers: np.ndarray) -> None:
        """A speaker's old speech fades as they say more, so a newcomer is found as soon after hours as after minutes.
        One who is silent is not forgotten."""
        kept = np.minimum(1, AMPLE_FRAMES / totals(heard.frames, speakers))[speakers]
        heard = heard.weighted(kept)
        groups = cluster(heard, REMEMBERED)
        self._heard, self._votes = [heard.pooled(groups)], totals(votes * kept[:, None], groups)

    def _spare(self, taken: set[int]) -> int:
        """Return the first label that has not been used, or else the least used one that is not taken."""
        used = self._votes.sum(axis=0)
        return min(set(range(self._most)) - taken, key=lambda label: (used[label], label))
