"""Reads CMU Sphinx's binary n-gram models (.lm.bin).

The file is a trie from each n-gram's last word back to its first. Above the unigrams, its records are packed
bit by bit: a word, 16-bit indices into tables of back-off weights and probabilities, and the first child.
"""

from math import log
from pathlib import Path

import numpy as np

from streamasr.binary import Cursor, reading
from streamasr.language.ngram.arpa import MAX_NGRAMS, MAX_ORDER, NEVER, Order

MAGIC = b"Trie Language Model"
LEVELS, LOG_BASE = 1 << 16, log(1.0001)
UNIGRAM = np.dtype([("probability", "<f4"), ("backoff", "<f4"), ("children", "<u4")])


def unpack(cursor: Cursor, count: int, widths: list[int]) -> list[np.ndarray]:
    """Return each field of `count` records, and of the one more that closes them."""
    packed = cursor.array("u1", ((count + 1) * sum(widths) + 7) // 8 + 8)
    windows = np.ndarray(packed.size - 3, "<u4", packed, strides=(1,))
    fields, bits = [], np.arange(count + 1) * sum(widths)
    for width in widths:
        fields.append((windows[bits >> 3] >> (bits & 7) & (1 << width) - 1).astype(np.int32))
        bits += width
    return fields


def natural(values: np.ndarray) -> np.ndarray:
    if np.isnan(values).any():
        raise ValueError("a weight is not a number")
    return (values * np.float32(LOG_BASE)).clip(NEVER * log(10), -NEVER * log(10))


def read_trie(path: Path) -> tuple[list[str], list[Order]]:
    with reading(path, "Sphinx n-gram model") as cursor:
        cursor.take(len(MAGIC))
        counts = cursor.array("u4", cursor.number("u1")).tolist()
        if not 0 < len(counts) <= MAX_ORDER or sum(counts) > MAX_NGRAMS or not 0 < max(counts) < 1 << 25:
            raise ValueError(f"it must have 1 to {MAX_ORDER} orders, and at most {MAX_NGRAMS} n-grams")
        cursor.take(4 * (len(counts) > 1))
        tables = [cursor.array("f4", LEVELS) for _ in range(2 * len(counts) - 3)]
        unigrams = cursor.array(UNIGRAM, counts[0] + 1)
        words, children = np.arange(counts[0], dtype=np.int32)[:, None], unigrams["children"].astype(np.int64)
        orders = [Order(words, natural(unigrams["probability"][:-1]), natural(unigrams["backoff"][:-1]))]
        for n, count in enumerate(counts[1:], 2):
            # The header may count more n-grams than there are. The last pointer knows.
            used, widths = children[len(words)], [counts[0].bit_length(), 16]
            if used > count or children[0] or (np.diff(children[: len(words) + 1]) < 0).any():
                raise ValueError(f"its {n}-grams are out of order")
            parents = np.repeat(words, np.diff(children[: len(words) + 1]), axis=0)
            if n < len(counts):
                word, backoff, probability, children = unpack(cursor, count, [*widths, 16, counts[n].bit_length()])
                weights = natural(tables[2 * n - 3][backoff[:used]])
            else:
                (word, probability), weights = unpack(cursor, count, widths), np.zeros(used, np.float32)
            words = np.column_stack([word[:used], parents])
            orders.append(Order(words, natural(tables[2 * n - 4][probability[:used]]), weights))
        vocabulary = cursor.take(cursor.number("u4")).decode().split("\0")[:-1]
        if len(vocabulary) != counts[0] or any(order.words.max(initial=0) >= counts[0] for order in orders):
            raise ValueError("its words do not match its n-grams")
    return vocabulary, orders
