"""Estimates an n-gram model by interpolated modified Kneser-Ney smoothing (Chen and Goodman 1998)."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from math import inf, log

from streamasr.errors import StreamasrError
from streamasr.language.ngram.arpa import START, STOP, UNKNOWN, Entry
from streamasr.text.spoken import spoken_words

Ngram = tuple[str, ...]
PLAIN_DISCOUNTS = 0.5, 1.0, 1.5
"""For a text too small to estimate its own."""


def sentences(text: str) -> Iterator[list[str]]:
    """A sentence ends with its line, or at a stop that follows more than an abbreviation's few letters."""
    return filter(None, map(spoken_words, re.split(r"\n|(?:[?!]|(?<=[a-z]{3})\.)[\"')]*\s", text)))


def adjusted_counts(corpus: Iterable[list[str]], order: int) -> list[Counter[Ngram]]:
    """Below the highest order, an n-gram counts the different words before it, unless it starts a sentence."""
    counts = [Counter[Ngram]() for _ in range(order)]
    for sentence in corpus:
        words = START, *sentence, STOP
        for end in range(2, len(words) + 1):
            counts[min(end, order) - 1][words[max(0, end - order) : end]] += 1
    for n in range(order - 1, 0, -1):
        counts[n - 1].update(ngram[1:] for ngram in counts[n])
    return counts


def discounts(counts: Counter[Ngram]) -> tuple[float, ...]:
    """Return what is taken from counts of one, two, and three or more."""
    seen = Counter(counts.values())
    if not all(seen[k] for k in (1, 2, 3)):
        return PLAIN_DISCOUNTS
    ratio = seen[1] / (seen[1] + 2 * seen[2])
    found = tuple(k - (k + 1) * ratio * seen[k + 1] / seen[k] for k in (1, 2, 3))
    return found if min(found) > 0 else PLAIN_DISCOUNTS


def estimate(corpus: Iterable[list[str]], order: int) -> list[dict[Ngram, Entry]]:
    counts = adjusted_counts(corpus, order)
    if not counts[0]:
        raise StreamasrError("the text has no words")
    probability: dict[Ngram, float] = {(): 1 / (len(counts[0]) + 1)}
    spare: dict[Ngram, float] = defaultdict(float)
    for ngrams in counts:
        discount, totals = discounts(ngrams), Counter[Ngram]()
        for ngram, count in ngrams.items():
            totals[ngram[:-1]] += count
        for ngram, count in ngrams.items():
            spare[ngram[:-1]] += discount[min(count, 3) - 1] / totals[ngram[:-1]]
        for ngram, count in ngrams.items():
            own = (count - discount[min(count, 3) - 1]) / totals[ngram[:-1]]
            probability[ngram] = own + spare[ngram[:-1]] * probability[ngram[1:]]
    orders = [{ngram: (log(probability[ngram]), log(spare.get(ngram, 1))) for ngram in ngrams} for ngrams in counts]
    orders[0][(UNKNOWN,)] = log(spare[()] * probability[()]), 0.0
    orders[0][(START,)] = -inf, log(spare.get((START,), 1))
    return [ngrams for ngrams in orders if ngrams]
