"""Reads and writes n-gram models in the ARPA format."""

import gzip
import io
import re
import zlib
from array import array
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from math import isfinite, log
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from streamasr.errors import StreamasrError
from streamasr.outputs import Outputs
from streamasr.units import Floats, Ints

START, STOP, UNKNOWN = "<s>", "</s>", "<unk>"
MAX_ORDER, MAX_NGRAMS, MAX_LINE, MAX_PREAMBLE = 5, 50_000_000, 4096, 1000
NEVER = -99.0
"""The format's log10 of zero."""

Entry = tuple[float, float]
"""Natural logs of a probability and a back-off weight."""


class Order(NamedTuple):
    """words: (ngrams, n) ids. The rest is (ngrams,), in natural logs."""

    words: Ints
    probability: Floats
    backoff: Floats


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


class Reader:
    def __init__(self, file: IO[str]) -> None:
        self.line_number = 0
        self.vocabulary: dict[str, int] = {}
        self._lines = self._filled_lines(file)

    def _filled_lines(self, file: IO[str]) -> Iterator[list[str]]:
        blanks = 0
        for line in iter(partial(file.readline, MAX_LINE), ""):
            self.line_number += 1
            blanks = blanks + 1 if line.isspace() else 0
            if len(line) == MAX_LINE or blanks > MAX_PREAMBLE:
                raise ValueError("this is too long a line, or too many blank ones")
            if not blanks:
                yield line.split()
        raise ValueError("the file ends before \\end\\")

    def orders(self) -> Iterator[Order]:
        if ["\\data\\"] not in islice(self._lines, MAX_PREAMBLE):
            raise ValueError("there is no \\data\\ header")
        counts: list[int] = []
        while count := re.fullmatch(rf"ngram{len(counts) + 1}=(\d+)", line := "".join(next(self._lines))):
            counts.append(int(count[1]))
        if not 0 < len(counts) <= MAX_ORDER or sum(counts) > MAX_NGRAMS:
            raise ValueError(f"the header must count 1 to {MAX_ORDER} orders, and at most {MAX_NGRAMS} n-grams")
        for n, heading in enumerate([*(f"\\{n + 1}-grams:" for n in range(len(counts))), "\\end\\"]):
            if line != heading:
                raise ValueError(f"by the header's counts, {heading} should stand here")
            if n < len(counts):
                yield self._order(n + 1, counts[n])
                line = "".join(next(self._lines))

    def _order(self, n: int, count: int) -> Order:
        words, logs, vocabulary = array("i"), array("f"), self.vocabulary
        for fields in islice(self._lines, count):
            if not n < len(fields) <= n + 2:
                raise ValueError(f"expected one of the header's {count} {n}-grams")
            probability, backoff = float(fields[0]), float(fields[-1]) if len(fields) > n + 1 else 0.0
            if not (probability <= 0 and backoff < -NEVER):
                raise ValueError("a log probability must be a number at most 0, and a back-off weight finite")
            if n == 1:
                vocabulary.setdefault(fields[1], len(vocabulary))
            try:
                words.extend([vocabulary[word] for word in fields[1 : n + 1]])
            except KeyError as word:
                raise ValueError(f"{word} is not among the 1-grams") from None
            logs.extend((probability, backoff))
        natural = np.maximum(np.array(logs, np.float32), NEVER) * np.float32(log(10))
        return Order(np.array(words, np.int32).reshape(-1, n), natural[0::2], natural[1::2])


def read_arpa(path: Path) -> tuple[list[str], list[Order]]:
    with (gzip.open if is_compressed(path) else open)(path, "rt", encoding="utf-8-sig") as file:
        reader = Reader(file)
        try:
            orders = list(reader.orders())
        except (ValueError, OSError, EOFError, zlib.error) as error:
            raise StreamasrError(f"{path}, line {reader.line_number}: not a valid ARPA file: {error}") from error
    return list(reader.vocabulary), orders


def as_arrays(orders: Sequence[Mapping[tuple[str, ...], Entry]]) -> tuple[list[str], list[Order]]:
    numbers = {word: number for number, (word,) in enumerate(orders[0])}
    words = [np.array([[numbers[word] for word in ngram] for ngram in order], np.int32) for order in orders]
    logs = [np.array(list(order.values()), np.float32).clip(NEVER * log(10)) for order in orders]
    return list(numbers), [Order(ids, *entries.T) for ids, entries in zip(words, logs, strict=True)]


def write_arpa(path: Path, orders: Sequence[Mapping[tuple[str, ...], Entry]], outputs: Outputs | None = None) -> None:
    def log10(natural: float) -> str:
        return f"{natural / log(10) if isfinite(natural) else NEVER:.7g}"

    with io.StringIO() as file:
        file.write("\\data\\\n" + "".join(f"ngram {n}={len(order)}\n" for n, order in enumerate(orders, 1)))
        for n, order in enumerate(orders, 1):
            file.write(f"\n\\{n}-grams:\n")
            for words, (probability, backoff) in order.items():
                tail = f"\t{log10(backoff)}" if n < len(orders) else ""
                file.write(f"{log10(probability)}\t{' '.join(words)}{tail}\n")
        file.write("\n\\end\\\n")
        data = file.getvalue().encode()
    (outputs or Outputs(overwrite=True)).write(path, gzip.compress(data) if is_compressed(path) else data)
