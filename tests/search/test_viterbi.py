"""The search against brute force, on random graphs, languages and scores."""

from itertools import groupby, product

import numpy as np
import pytest

from streamasr.search import viterbi
from streamasr.search.automaton import compile_automaton
from streamasr.search.graph import NONE, Arc, compile_graph, ctc_graph
from streamasr.search.language import END, SPACE, open_language
from streamasr.search.pruning import Pruning
from streamasr.search.viterbi import Viterbi

WORDS = [" a", " b", " c"]
PIECES = [" a", "b", " ab", ""]
seeds = pytest.mark.parametrize("seed", range(25))


def text(spans):
    return " ".join(span.word for span in spans)


def ctc_search(pruning, pieces=PIECES):
    return Viterbi(ctc_graph(len(pieces), len(pieces) - 1), open_language(pieces), pieces, pruning)


def noise(seed, frames, units=4):
    return np.log(np.random.default_rng(seed).dirichlet(np.ones(units), frames)).astype(np.float32)


def bigram_language(bigram):
    """bigram: (4, 4), from the start or a word, to a word or the end."""
    letters = [(0, ord(word[1]), n + 1, 0, NONE) for n, word in enumerate(WORDS)]
    ends = [(0, SPACE, 0, 0, NONE), (0, END, 0, 0, 3)] + [(n + 1, SPACE, 0, 0, n) for n in range(3)]
    ngrams = [(history, word, (word + 1) % 4, weight, NONE) for (history, word), weight in np.ndenumerate(bigram)]
    lexicon, ngrams = (compile_automaton(edges, [(NONE, 0)] * 4) for edges in (letters + ends, ngrams))
    return open_language(WORDS)._replace(lexicon=lexicon, ngrams=ngrams)


def every_path(arcs, finals, scores, state=0):
    if not len(scores) and state in finals:
        yield finals[state], []
    for arc in arcs:
        if arc.source == state and (arc.unit == NONE or len(scores)):
            heard, rest = (0, scores) if arc.unit == NONE else (scores[0, arc.unit], scores[1:])
            labels = [arc.label] if arc.label != NONE and arc.target != state else []
            for score, later in every_path(arcs, finals, rest, arc.target):
                yield heard + arc.weight + score, labels + later


@seeds
def test_unpruned_search_equals_brute_force_on_any_graph_with_a_bigram(seed):
    rng = np.random.default_rng(seed)
    ends = [(state, rng.integers(5), rng.integers(4)) for state in range(5) for _ in range(2)]
    ends += [(*sorted(rng.choice(5, 2, replace=False)), NONE) for _ in range(3)]
    arcs = [Arc(*end, rng.integers(-1, 3), -rng.random()) for end in ends]
    finals, bigram, scores = {1: -0.5, 3: 0, 4: -1}, -2 * rng.random((4, 4)), noise(seed, 5)
    oracle = {}
    for score, labels in every_path(arcs, finals, scores):
        score += bigram[[0, *(label + 1 for label in labels)], [*labels, 3]].sum()
        sentence = "".join(WORDS[label] for label in labels).strip()
        oracle[sentence] = max(score, oracle.get(sentence, -np.inf))

    search = Viterbi(compile_graph(arcs, finals), bigram_language(bigram), WORDS, Pruning(lattice_beam=np.inf))
    search.advance(scores, len(scores))
    lattice = search.ended()

    found = {text(spans): score for spans, score in lattice.sentences(3)} if lattice else {}
    assert list(found.values()) == pytest.approx(sorted(oracle.values(), reverse=True)[:3], abs=1e-4)
    assert all(oracle[sentence] == pytest.approx(score, abs=1e-4) for sentence, score in found.items())
    assert not lattice or oracle[text(lattice.best)] == pytest.approx(max(oracle.values()), abs=1e-4)


@seeds
def test_ctc_merges_repeats_and_drops_blanks(seed):
    scores, oracle = noise(seed, 5), {}
    for path in product(range(4), repeat=5):
        sentence = "".join(PIECES[unit] for unit, _ in groupby(path)).strip()
        oracle[sentence] = max(scores[range(5), path].sum(), oracle.get(sentence, -np.inf))
    search = ctc_search(Pruning(lattice_beam=np.inf))
    search.advance(scores, 5)
    assert [text(spans) for spans, _ in search.ended().sentences(3)] == sorted(oracle, key=oracle.get)[:-4:-1]


@seeds
def test_result_is_the_same_however_the_input_is_chunked_and_rewound(seed, monkeypatch):
    rng, scores = np.random.default_rng(seed), noise(seed, 60)
    pruning = Pruning(beam=3.0, max_active=3, lattice_beam=2.0)
    whole = ctc_search(pruning)
    whole.advance(scores, 60)
    monkeypatch.setattr(viterbi, "CAPACITY", 1)
    pieces = ctc_search(pruning)
    while (done := pieces.settled_frames) < 60:
        right = scores[done : done + rng.integers(6)]
        unsettled = np.concatenate([scores[done + len(right) :][: rng.integers(20)], noise(rng, rng.integers(9))])
        pieces.advance(np.concatenate([right, unsettled]), len(right))
        pieces.advance(unsettled, 0)
        fresh = ctc_search(pruning)
        fresh.advance(np.concatenate([scores[: done + len(right)], unsettled]), 0)
        assert [span[1:] for span in pieces.leading().best] == [span[1:] for span in fresh.leading().best]
    pieces.advance(scores[:0], 0)
    a, b = whole.ended(), pieces.ended()
    assert [span[1:] for span in a.best] == [span[1:] for span in b.best]
    assert a.score == b.score
    assert a.confidences(1) == pytest.approx(b.confidences(1))


def test_confidence_is_the_share_of_paths_with_the_word():
    search = ctc_search(Pruning(lattice_beam=np.inf), [" a", " b", ""])
    search.advance(np.log([[0.6, 0.3, 0.1], [1e-9, 1e-9, 1], [0.1, 0.9, 1e-9]], dtype=np.float32), 3)
    assert text(search.ended().best) == "a b"
    assert search.ended().confidences(1) == pytest.approx([0.6, 0.9], abs=1e-4)


@pytest.mark.parametrize("pruning", [Pruning(max_active=20), Pruning(beam=1.0)])
def test_pruning_keeps_the_best_tokens_only(pruning):
    scores, pieces = noise(0, 30, 500), [f" {n}" for n in range(499)] + [""]
    search = ctc_search(pruning, pieces)
    for frame in scores:
        search.advance(frame[None], 1)
        allowed = min(pruning.max_active, (frame >= frame.max() - pruning.beam).sum())
        assert allowed / 2 <= search.active <= allowed
    assert search.ended().score == pytest.approx(scores.max(axis=1).sum())


def test_links_of_dead_paths_are_reclaimed():
    search = ctc_search(Pruning(beam=20.0))
    silence = np.log([[0.01, 0.01, 0.01, 0.97]] * 10, dtype=np.float32)
    for _ in range(1000):
        search.advance(silence, 10)
    assert search.links < 100
