"""Tiny random search tasks, each with every sentence's best score by brute force."""

import numpy as np

from streamasr.search.automaton import compile_automaton
from streamasr.search.graph import BOUNDARY, INSIDE, NONE, Arc, compile_graph
from streamasr.search.language import BREAK, END, SPACE, open_language
from streamasr.search.space import Space

WORDS = [" a", " b", " c"]


def text(spans):
    return " ".join(span.word for span in spans)


def noise(seed, frames, units=4):
    return np.log(np.random.default_rng(seed).dirichlet(np.ones(units), frames)).astype(np.float32)


def bigram_language(bigram, spellings):
    """bigram: (4, 4), from the start or a word, to a word or the end."""
    letters = [(0, ord(word[1]), n + 1, 0, NONE) for n, word in enumerate(WORDS)]
    ends = [(0, SPACE, 0, 0, NONE), (0, END, 0, 0, 3)] + [(n + 1, SPACE, 0, 0, n) for n in range(3)]
    ngrams = [(history, word, (word + 1) % 4, weight, NONE) for (history, word), weight in np.ndenumerate(bigram)]
    lexicon, ngrams = (compile_automaton(edges, [(NONE, 0)] * 4) for edges in (letters + ends, ngrams))
    return open_language(spellings)._replace(lexicon=lexicon, ngrams=ngrams)


def every_path(arcs, finals, scores, state=0):
    if not len(scores) and state in finals:
        yield finals[state], []
    for arc in arcs:
        if arc.source == state and (arc.unit == NONE or len(scores)):
            heard, rest = (0, scores) if arc.unit == NONE else (scores[0, arc.unit], scores[1:])
            labels = [arc.label] if arc.label not in (NONE, 3) and arc.target != state else []
            for score, later in every_path(arcs, finals, rest, arc.target):
                yield heard + arc.weight + score, labels + later


def task(rng, arcs, finals, scores, spellings, groups=(), with_bigram=True):
    bigram, oracle = -2 * rng.random((4, 4)) * with_bigram, {}
    for score, labels in every_path(arcs, finals, scores):
        score += bigram[[0, *(label + 1 for label in labels)], [*labels, 3]].sum()
        sentence = "".join(WORDS[label] for label in labels).strip()
        oracle[sentence] = max(score, oracle.get(sentence, -np.inf))
    space = Space(compile_graph(arcs, finals, groups), bigram_language(bigram, spellings), spellings)
    return space, scores, dict(sorted(oracle.items(), key=lambda item: -item[1]))


def tangle(seed, with_bigram=True):
    """Any graph at all."""
    rng = np.random.default_rng(seed)
    ends = [(state, rng.integers(5), rng.integers(4)) for state in range(5) for _ in range(2)]
    ends += [(*sorted(rng.choice(5, 2, replace=False)), NONE) for _ in range(3)]
    arcs = [Arc(*end, rng.integers(-1, 3), -rng.random()) for end in ends]
    return task(rng, arcs, {1: -0.5, 3: 0, 4: -1}, noise(seed, 5), WORDS, with_bigram=with_bigram)


def word_loop(seed, longest=None):
    """Three words of two states each, in any order, and at most `longest` of them."""
    rng, arcs, copies = np.random.default_rng(seed), [], longest or 1
    for copy in range(copies):
        for word in range(3):
            boundary, first = 7 * copy, 7 * copy + 1 + 2 * word
            arcs += [Arc(boundary, first, 2 * word, word), Arc(first, first, 2 * word)]
            arcs += [Arc(first, first + 1, 2 * word + 1), Arc(first + 1, first + 1, 2 * word + 1)]
            arcs.append(Arc(first + 1, boundary + 7 * bool(longest), label=3))
    groups = [INSIDE if state % 7 else BOUNDARY for state in range(7 * copies + bool(longest))]
    finals = dict.fromkeys(range(7, 7 * copies + 1, 7) if longest else [0], 0.0)
    return task(rng, arcs, finals, noise(seed, 8, 6), ["a", "b", "c", BREAK], groups)
