"""How likely a transducer finds a given text."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from streamasr.nn.transducer import Transducer, join, predict
from streamasr.search.transducer import first_state
from streamasr.units import Floats


def predictions(network: Transducer, labels: Sequence[int]) -> Floats:
    """Return the predictor's state before the labels, and after each."""
    states = [first_state(network)]
    for label in labels:
        states.append(states[-1].copy())
        predict(network, np.array([label], np.int32), states[-1])
    return np.concatenate(states)


def forward(network: Transducer, frames: Floats, states: Floats, labels: Sequence[int]) -> float:
    """Return the log probability of the labels, summed over all their alignments with the frames."""
    alpha = np.full((len(frames) + int(network.durations.max(initial=1)), len(states)), -np.inf)
    alpha[0, 0] = 0
    for frame, values in enumerate(frames):
        scores, now = join(network, values, states), alpha[frame]
        for duration, cost in zip(network.durations, scores[:, len(network.embeddings) :].T, strict=True):
            later = alpha[frame + duration]  # At duration 0, which comes first, this is `now`.
            for at, label in enumerate(labels):
                later[at + 1] = np.logaddexp(later[at + 1], now[at] + scores[at, label] + cost[at])
            later = alpha[frame + max(1, duration)]
            np.logaddexp(later, now + scores[:, network.blank] + cost, out=later)
    return float(np.logaddexp.reduce(alpha[len(frames) :, -1]))


class TextScorer:
    """pieces: how each label is written, in the order that byte-pair encoding made them."""

    def __init__(self, network: Transducer, pieces: Sequence[str]) -> None:
        self._network, self._labels = network, {piece: label for label, piece in enumerate(pieces)}
        self._size = network.embeddings.shape[1]
        self._forward = lru_cache(64)(self._forward_over)  # Partials ask about the same settled frames again.
        self._prior = lru_cache(256)(self._internal)

    def labels(self, text: str) -> list[int]:
        """Merge the neighbours that make the earliest piece, until none make one."""
        labels, found = self._labels, []
        for word in text.split():
            pieces = [" ", *word]
            while merges := [(labels[a + b], at) for at, (a, b) in enumerate(pairwise(pieces)) if a + b in labels]:
                _, at = min(merges)
                pieces[at : at + 2] = [pieces[at] + pieces[at + 1]]
            found += [labels[piece] for piece in pieces if piece in labels]
        return found

    def posterior(self, frames: Floats, before: str, text: str) -> float:
        return self._forward(frames.tobytes(), before, text)

    def _forward_over(self, frames: bytes, before: str, text: str) -> float:
        earlier, labels = self.labels(before), self.labels(text)
        states = predictions(self._network, earlier + labels)[len(earlier) :]
        return forward(
            self._network, np.frombuffer(bytearray(frames), np.float32).reshape(-1, self._size), states, labels
        )

    def prior(self, text: str) -> float:
        return self._prior(text)

    def _internal(self, text: str) -> float:
        """The internal language model: what the joint makes of a frame of zeros, but for the blank."""
        network, labels = self._network, self.labels(text)
        scores = join(network, np.zeros(self._size, np.float32), predictions(network, labels))[:-1]
        others = np.delete(scores[:, : len(network.embeddings)], network.blank, axis=1)
        return float((scores[np.arange(len(labels)), labels] - np.logaddexp.reduce(others, axis=1)).sum())
