"""The vocabulary of a model of phones: a dictionary and n-grams, compiled to a lexical tree with look-ahead."""

from collections.abc import Callable, Iterable, Set
from functools import cached_property
from math import log
from pathlib import Path
from typing import NamedTuple

import numpy as np

from streamasr.errors import StreamasrError
from streamasr.language.lexicon.dictionary import Dictionary, read_dictionary
from streamasr.language.lexicon.phones import ANYWHERE, Phones, Pronunciation
from streamasr.language.lexicon.tree import PHONE_CREDIT, lexical_tree
from streamasr.language.ngram.arpa import STOP
from streamasr.language.ngram.model import ROOT, Ngrams, read_ngrams
from streamasr.language.vocabulary import LanguageSettings
from streamasr.search.automaton import EDGE, Automaton
from streamasr.search.graph import NONE, Graph
from streamasr.search.language import BREAK, SCOPE, open_language
from streamasr.search.space import Space
from streamasr.store import mapped, stamp
from streamasr.text.spoken import folded

FORMAT_VERSION = 1
PHONE_COST = 1.0


class Lexicon(NamedTuple):
    """What a model brings. Its parts are read only when a compiled form is not in the cache under `name` and
    `version`; with no name, nothing is cached. Each word costs `word_cost`."""

    phones: Phones
    dictionary: Callable[[], Dictionary]
    ngrams: Callable[[], Ngrams]
    word_cost: float
    name: str = ""
    version: object = None


def by_label(ngrams: Automaton, words: np.ndarray, added_weight: float) -> Automaton:
    """Return the n-grams over labels, where label n is the word words[n], or NONE for a new one. Histories that
    no n-gram goes on from are left out, since they all behave like the shorter one that they fall back on."""
    nodes, edges = ngrams
    labels = np.argsort(words, kind="stable").astype(np.int32)
    bounds = np.searchsorted(words[labels], np.arange(edges["symbol"].max() + 2))
    sizes = nodes["last"] - nodes["first"]
    sizes[0] = 0
    copies = np.diff(bounds)[edges["symbol"]]
    sources, rows = np.repeat(np.repeat(np.arange(nodes.size), sizes), copies), np.repeat(edges, copies)
    rank = np.arange(rows.size) - np.repeat(np.cumsum(copies) - copies, copies)
    rows["symbol"] = labels[bounds[rows["symbol"]] + rank]
    added = np.array([(label, ROOT, added_weight, NONE) for label in labels[: bounds[0]]], EDGE)
    start = (nodes["first"] == nodes["first"][0]) & (nodes["last"] == nodes["last"][0]) & (sizes > 0)
    opening = rows[start[sources]]
    rows = np.concatenate([opening, added, rows])
    sources = np.concatenate([np.zeros(opening.size, int), np.full(added.size, ROOT), sources])
    order = np.argsort(sources * words.size + rows["symbol"])
    rows, limits = rows[order], np.searchsorted(sources[order], np.arange(nodes.size + 1))

    nodes, kept = nodes.copy(), np.diff(limits) > 0
    nodes["first"], nodes["last"], kept[: ROOT + 1] = limits[:-1], limits[1:], True
    numbers = np.append(np.cumsum(kept) - 1, NONE)
    for table, pointer in (rows, "target"), (nodes, "fallback"):
        while (idle := np.flatnonzero(~np.append(kept, True)[table[pointer]])).size:
            skipped = nodes[table[pointer][idle]]
            table["weight"][idle] += skipped["weight"]
            table[pointer][idle] = skipped["fallback"]
    rows["target"], nodes["fallback"] = numbers[rows["target"]], numbers[nodes["fallback"]]
    return Automaton(nodes[kept], rows)


class Pronounced:
    """A Vocabulary. The user's own dictionary adds words and pronunciations to the model's."""

    word_bonus = 0.0

    def __init__(self, lexicon: Lexicon, settings: LanguageSettings) -> None:
        self._lexicon, self._lm, self.phones = lexicon, settings.lm, lexicon.phones
        self._own = read_dictionary(Path(settings.dictionary), self.phones.names) if settings.dictionary else {}
        self.weight = float(settings.lm_weight or 1.0)

    @cached_property
    def dictionary(self) -> Dictionary:
        words = dict(self._lexicon.dictionary())
        words |= {word: list(dict.fromkeys(said + words.get(word, []))) for word, said in self._own.items()}
        return {folded(word): said for word, said in words.items() if not word.isascii()} | words

    def oov_reason(self, word: str) -> str:
        return "" if word in self.dictionary else f"the model's dictionary lacks '{word}'"

    def _entries(self, words: Iterable[str]) -> tuple[list[Pronunciation], list[str]]:
        fillers = {self.phones.silence, *self.phones.noises}
        entries = sorted({(said, word) for word in words for said in self.dictionary[word] if said[0] not in fillers})
        if not entries:
            raise StreamasrError("the model's dictionary has none of the words that it is to listen for")
        return [said for said, _ in entries], [word for _, word in entries]

    def only(self, words: Set[str]) -> Space:
        pronunciations, spellings = self._entries(words)
        return plain_space(self.phones, pronunciations, spellings, self._lexicon.word_cost)

    def anything(self) -> Space:
        phones = self.phones
        speech = [phone for phone in range(len(phones.names)) if phone not in (phones.silence, *phones.noises)]
        alone = phones._replace(hmm=lambda _, phone, *__: phones.hmm(ANYWHERE, phone, phone, phone))
        return plain_space(alone, [(phone,) for phone in speech], [phones.names[phone] for phone in speech], PHONE_COST)

    def dictation(self, words: Set[str]) -> Space:
        name, version, own = self._lexicon.name, self._lexicon.version, sorted(self._own.items())
        version = FORMAT_VERSION, version, self._lm and (self._lm, stamp(Path(self._lm))), own

        def load(suffix: str, extra: list[str]) -> list[np.ndarray]:
            return (
                mapped(name + suffix, (version, extra), lambda: self._compile(extra)) if name else self._compile(extra)
            )

        tables = load("+own" * bool(self._lm or own), [])
        if words and (extra := sorted(words - set(tables[-1].tobytes().decode().split("\n")))):
            tables = load("+listed", extra)
        states, arcs, nodes, edges, scopes, credits, text = tables
        spellings = [*text.tobytes().decode().split("\n"), BREAK]
        language = open_language([word if word.isascii() else folded(word) for word in spellings])
        return Space(Graph(states, arcs, 1), language, spellings).speaking(
            ngrams=Automaton(nodes, edges),
            weight=self.weight,
            whole_words=len(spellings) - 1,
            scopes=scopes,
            credits=credits,
        )

    def _compile(self, extra: list[str]) -> list[np.ndarray]:
        vocabulary, _, ngrams = read_ngrams(Path(self._lm)) if self._lm else self._lexicon.ngrams()
        numbers = {word.lower(): number for number, word in enumerate(vocabulary)}
        pronunciations, spellings = self._entries({*(numbers.keys() & self.dictionary.keys()), *self._own, *extra})
        words = np.array([*(numbers.get(word, NONE) for word in spellings), vocabulary.index(STOP)])
        ngrams = by_label(ngrams, words, -log(len(vocabulary)))
        graph, ranges = lexical_tree(self.phones, pronunciations, self._lexicon.word_cost)
        credits = PHONE_CREDIT * np.array([*map(len, pronunciations)], np.float32)
        unigrams = ngrams.edges["weight"][ngrams.nodes[ROOT]["first"] :][: credits.size] + credits
        scopes = np.array(
            [(low, high, unigrams[low:high].max(), PHONE_CREDIT * depth) for low, high, depth in ranges], SCOPE
        )
        return [
            graph.states,
            graph.arcs,
            *ngrams,
            scopes,
            credits,
            np.frombuffer("\n".join(spellings).encode(), np.uint8),
        ]


def plain_space(phones: Phones, pronunciations: list[Pronunciation], spellings: list[str], cost: float) -> Space:
    graph, _ = lexical_tree(phones, pronunciations, cost)
    graph.arcs["scope"] = NONE
    return Space(graph, open_language([*spellings, BREAK]), [*spellings, BREAK])
