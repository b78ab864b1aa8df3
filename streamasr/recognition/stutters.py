"""Finds where a model repeats itself faster than anyone could speak."""

import re
from collections.abc import Iterator
from itertools import groupby, takewhile

from streamasr.protocol import Word
from streamasr.units import RATE

FASTEST, FEWEST, CONTEXT_WORDS = 0.2, 2, 3
"""Nobody repeats a word or a digit in less than so many seconds. So many repeats too many are a stutter."""
DIGIT_RUN = re.compile(r"([1-9])\1{3,}")


def surplus(run: list[Word]) -> int:
    """Return how many of a run of equal words, or of the digits in a figure that has equal ones, had no time."""
    count = sum(map(str.isdigit, run[0].word)) if DIGIT_RUN.search(run[0].word) else 1
    return max(0, count * len(run) - max(1, round((run[-1].end - run[0].start) / FASTEST)))


def runs(words: list[Word]) -> Iterator[list[Word]]:
    return (list(run) for _, run in groupby(words, lambda word: word.word))


def merit(words: list[Word]) -> int:
    """More words are better, unless they are a stutter's."""
    return len(words) - 3 * sum(map(surplus, runs(words)))


def before_stutter(words: list[Word]) -> list[Word]:
    """Return those that a partial may show. The word that leads into a stutter is no better than it."""
    count = sum(map(len, takewhile(lambda run: surplus(run) < FEWEST, runs(words))))
    return words if count == len(words) else words[: max(0, count - 1)]


def without_stutters(words: list[Word]) -> list[Word]:
    """Keep only the last word of each."""
    return [word for run in runs(words) for word in (run[-1:] if surplus(run) >= FEWEST else run)]


def stutters(words: list[Word], start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield stretches to be heard again on their own. The utterance has audio from `start` to `end`."""
    at = 0
    for run in runs(words):
        first, at = at - CONTEXT_WORDS, at + len(run)
        if surplus(run) >= FEWEST:
            following = words[at + CONTEXT_WORDS :]
            yield (
                round(words[first].start * RATE) if first > 0 else start,
                round(following[0].start * RATE) if following else end,
            )
