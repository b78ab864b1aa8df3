"""A back-off n-gram model as an automaton over words, and the lexical tree that feeds it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from streamasr.errors import StreamasrError
from streamasr.language.ngram.arpa import NEVER, START, STOP, UNKNOWN, Order, read_arpa
from streamasr.language.ngram.sphinx_trie import read_trie
from streamasr.language.trie import Trie
from streamasr.search.automaton import EDGE, NODE, Automaton, compile_automaton
from streamasr.search.graph import NONE
from streamasr.search.language import END, SPACE
from streamasr.store import mapped, stamp
from streamasr.text.spoken import spoken_words
from streamasr.units import Floats, Ints

FORMAT_VERSION = 2
ROOT = 1
"""The node of the empty history. Node 0, where a search starts, is a copy of the node of <s>."""
ESCAPE_COST = 2.0
"""How much less likely an unknown word is than the rarest known one, in natural log units."""


def with_histories(order: Order, orphans: Ints) -> Order:
    """Add the histories that pruning took from longer n-grams. So that no score changes, each backs off for free,
    and its probability is NaN: to be found by backing off."""
    words = np.unique(orphans[:, :-1], axis=0)
    probability = np.pad(order.probability, (0, len(words)), constant_values=np.nan)
    return Order(np.concatenate([order.words, words]), probability, np.pad(order.backoff, (0, len(words))))


def compile_ngrams(vocabulary: list[str], orders: list[Order]) -> Automaton:
    """Each n-gram is an edge from its history's node. Below the highest order, edge e leads to node e + 2."""
    size = len(vocabulary)
    keys, edges = np.zeros(0, np.int64), list[np.ndarray]()
    fallbacks, backoffs = np.full(2, NONE), np.zeros(2, np.float32)

    def child(nodes: np.ndarray, words: np.ndarray) -> np.ndarray:
        wanted = nodes * size + words
        found = np.searchsorted(keys, wanted).clip(max=keys.size - 1)
        return np.where(keys[found] == wanted, found + 2, NONE)

    for n, order in enumerate(orders, 1):
        history = np.full(len(order.words), ROOT, np.int64)
        for column in order.words.T[:-1]:
            history = child(history, column)
        if (history == NONE).any():
            completed = with_histories(orders[n - 2], order.words[history == NONE])
            return compile_ngrams(vocabulary, [*orders[: n - 2], completed, *orders[n - 1 :]])
        new_keys, rank, counts = np.unique(history * size + order.words[:, -1], return_index=True, return_counts=True)
        if (twice := order.words[rank[counts > 1]]).size:
            raise ValueError(f"'{' '.join(vocabulary[word] for word in twice[0])}' is listed twice")
        history, words = history[rank], order.words[rank, -1]
        suffix = np.full(rank.size, ROOT if n == 1 else NONE)
        backed_off = np.zeros(rank.size, np.float32)
        while (lacking := np.flatnonzero(suffix == NONE)).size:
            backed_off[lacking] += backoffs[history[lacking]]
            history[lacking] = fallbacks[history[lacking]]
            suffix[lacking] = child(history[lacking], words[lacking])
        rows = np.zeros(rank.size, EDGE)
        rows["symbol"], rows["weight"], rows["target"] = words, order.probability[rank], suffix
        if (unlisted := np.isnan(rows["weight"])).any():
            shorter = np.concatenate([lower["weight"] for lower in edges])[suffix[unlisted] - 2]
            rows["weight"][unlisted] = backed_off[unlisted] + shorter
        if n < len(orders):
            rows["target"] = np.arange(rank.size) + keys.size + 2
            fallbacks, backoffs = np.append(fallbacks, suffix), np.append(backoffs, order.backoff[rank])
        keys, edges = np.append(keys, new_keys), [*edges, rows]

    nodes = np.zeros(fallbacks.size, NODE)
    bounds = np.searchsorted(keys, np.arange(nodes.size + 1) * size)
    nodes["first"], nodes["last"] = bounds[:-1], bounds[1:]
    nodes["fallback"], nodes["weight"] = fallbacks, backoffs
    nodes[0] = nodes[edges[0]["target"][vocabulary.index(START)]]
    return Automaton(nodes, np.concatenate(edges))


def compile_lexicon(vocabulary: list[str], unigrams: list[float]) -> Automaton:
    """A tree of the known words, looking ahead to their unigram scores. Leaving it spells an unknown word."""
    trie, ends = Trie(), dict[int, int]()
    root, unknown = trie.add_node(0.0), trie.add_node(min(unigrams) - ESCAPE_COST)
    for word in sorted(range(len(vocabulary)), key=unigrams.__getitem__):
        spoken = spoken_words(vocabulary[word])
        if len(spoken) == 1 and not vocabulary[word].startswith(("<", "[")):
            ends[trie.add_text(root, spoken[0], unigrams[word])] = word
    promise, escape = trie.promise, vocabulary.index(UNKNOWN)
    edges = [
        (root, SPACE, root, 0.0, NONE),
        (root, END, root, 0.0, vocabulary.index(STOP)),
        (unknown, SPACE, root, -unigrams[escape], escape),
        *((node, SPACE, root, -promise[node], word) for node, word in ends.items()),
        *trie.edges(),
    ]
    return compile_automaton(edges, [(unknown, promise[unknown] - own) for own in promise])


class Ngrams(NamedTuple):
    vocabulary: list[str]
    unigrams: Floats
    automaton: Automaton


def complete_ngrams(vocabulary: list[str], orders: list[Order]) -> Ngrams:
    """A marker that the model lacks is added, and like a word that it rules out, made as rare as the rarest."""
    words, probability, backoff = orders[0]
    possible = probability > NEVER
    rarest = float(probability[possible].min(initial=0))
    added = [marker for marker in (START, STOP, UNKNOWN) if marker not in vocabulary]
    ids = np.append(words, np.arange(len(added)) + len(vocabulary)).astype(np.int32)[:, None]
    probability = np.pad(np.where(possible, probability, rarest), (0, len(added)), constant_values=rarest)
    unigrams = Order(ids, probability, np.pad(backoff, (0, len(added))))
    return Ngrams(vocabulary + added, probability, compile_ngrams(vocabulary + added, [unigrams, *orders[1:]]))


def read_ngrams(path: Path) -> Ngrams:
    """Read an ARPA file, or a Sphinx .lm.bin."""
    try:
        return complete_ngrams(*(read_trie(path) if path.suffix.lower() == ".bin" else read_arpa(path)))
    except ValueError as error:
        raise StreamasrError(f"{path}: {error}") from error


def load_ngrams(path: Path) -> tuple[Automaton, Automaton]:
    """Return the lexicon and the n-grams, mapped from the cache. They are compiled when the file changes."""

    def build() -> list[np.ndarray]:
        vocabulary, unigrams, ngrams = read_ngrams(path)
        return [*compile_lexicon(vocabulary, unigrams.tolist()), *ngrams]

    tables = mapped(str(path.resolve()), (FORMAT_VERSION, stamp(path)), build)
    return Automaton(*tables[:2]), Automaton(*tables[2:])
