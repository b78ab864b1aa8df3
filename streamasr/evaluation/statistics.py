"""Confidence intervals and significance tests for word errors."""

from collections import Counter
from collections.abc import Sequence
from math import exp, lgamma, log
from typing import NamedTuple

import numpy as np

from streamasr.evaluation.scoring import Outcome, count_errors

RESAMPLES = 2000


def confidence_interval(outcomes: Sequence[Outcome]) -> tuple[float, float]:
    """Return 95% bounds on the error percentage, by resampling whole clips, whose errors come together.
    With no errors at all that says nothing, and the upper bound is the binomial one."""
    counts = np.array([(sum(errors[1:]), errors.words) for errors in (count_errors([one]) for one in outcomes)])
    if not counts[:, 0].any():
        return 0.0, 100 * (1 - 0.025 ** (1 / max(1, counts[:, 1].sum())))
    rng = np.random.default_rng(0)
    errors, words = np.transpose([rng.choice(counts, len(counts)).sum(axis=0) for _ in range(RESAMPLES)])
    low, high = np.percentile(100 * errors / np.maximum(1, words), [2.5, 97.5])
    return float(low), float(high)


def binomial_test(successes: int, trials: int, chance: float = 0.5) -> float:
    """Return the two-sided p: the chance of any count that is no likelier than this one."""
    logs = [
        lgamma(trials + 1) - lgamma(k + 1) - lgamma(trials - k + 1) + k * log(chance) + (trials - k) * log(1 - chance)
        for k in range(trials + 1)
    ]
    return min(1.0, sum(exp(value) for value in logs if value <= logs[successes] + 1e-9))


def holm(values: Sequence[float]) -> list[float]:
    """Return p values adjusted for there being several."""
    order = np.argsort(values)
    adjusted = np.maximum.accumulate(np.minimum(1, np.sort(values) * np.arange(len(values), 0, -1)))
    return adjusted[np.argsort(order)].tolist()


class Duel(NamedTuple):
    """How many times a word was said, how often each model had it right, and how often only the first did."""

    said: int
    first: int
    second: int
    only_first: int

    @property
    def mcnemar(self) -> float:
        return binomial_test(self.only_first, 2 * self.only_first + self.second - self.first)

    @property
    def binomial(self) -> float:
        """The test on the two counts of errors, which ignores that the same words were said."""
        return binomial_test(self.said - self.first, 2 * self.said - self.first - self.second)


def duels(first: Sequence[Outcome], second: Sequence[Outcome]) -> dict[str, Duel]:
    """Return a duel for each word, and under "" for all."""
    tallies: Counter[tuple[str, bool, bool]] = Counter()
    for ours, theirs in zip(first, second, strict=True):
        for (said, a), (_, b) in zip(*([pair for pair in one if pair[0]] for one in (ours, theirs)), strict=True):
            tallies.update([(said, a == said, b == said), ("", a == said, b == said)])
    found = {}
    for word in sorted({word for word, _, _ in tallies}):
        both, a, b, neither = (tallies[word, x, y] for x in (True, False) for y in (True, False))
        found[word] = Duel(both + a + b + neither, both + a, both + b, a)
    return found
