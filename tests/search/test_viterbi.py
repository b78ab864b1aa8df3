"""The search against brute force, on random graphs, languages and scores."""

from itertools import groupby, product

import numpy as np
import pytest

from streamasr.search import viterbi
from streamasr.search.graph import ctc_graph
from streamasr.search.language import open_language
from streamasr.search.pruning import Pruning
from streamasr.search.space import Space
from streamasr.search.viterbi import Viterbi
from tests.search.tasks import noise, tangle, text

PIECES = [" a", "b", " ab", ""]
seeds = pytest.mark.parametrize("seed", range(25))


def ctc_search(pruning, pieces=PIECES):
    return Viterbi(Space(ctc_graph(pieces, len(pieces) - 1), open_language(pieces), pieces), pruning)


@seeds
def test_unpruned_search_equals_brute_force_on_any_graph_with_a_bigram(seed):
    space, scores, oracle = tangle(seed)
    search = Viterbi(space, Pruning(lattice_beam=np.inf))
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
