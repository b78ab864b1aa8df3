"""The transducer's search, on tiny generated networks."""

from collections import defaultdict

import numpy as np
import pytest

from streamasr.language.hotwords import compile_hotwords
from streamasr.language.phrases import Phrase
from streamasr.nn.attention import to_bfloat16
from streamasr.nn.products import pack
from streamasr.nn.transducer import Transducer, join, predict
from streamasr.search import transducer
from streamasr.search.language import open_language
from streamasr.search.pruning import Pruning
from streamasr.search.space import Space
from streamasr.search.transducer import Scoring, TransducerSearch, waiting_graph

SIZE, SPELLINGS, DURATIONS = 16, [" a", " b", ""], [0, 1, 2]


def generated(seed, frames, durations=DURATIONS):
    rng = np.random.default_rng(seed)

    def layer(outputs, inputs):
        return pack(rng.normal(0, 2 / inputs**0.5, (outputs, inputs)).astype("f"), rng.normal(0, 0.3, outputs))

    table = np.empty((1, len(SPELLINGS), SIZE), np.uint16)
    to_bfloat16(rng.normal(size=table.shape[1:]).astype("f"), 0, table, 0)
    lstm, joint = (layer(4 * SIZE, 2 * SIZE), layer(4 * SIZE, 2 * SIZE)), layer(len(SPELLINGS + durations), SIZE)
    network = Transducer(table[0], lstm, layer(SIZE, SIZE), joint, np.array(durations, np.int32), 2)
    return network, rng.normal(size=(frames, SIZE)).astype("f")


def search_of(network, pruning, scoring=transducer.SCORING, **language):
    space = Space(waiting_graph(network), open_language(SPELLINGS), SPELLINGS).speaking(**language)
    return TransducerSearch(network, SPELLINGS, space, pruning, scoring)


def brute_force(network, frames, scoring):
    """Return the best score of each sentence, over every path."""
    best = defaultdict(lambda: -np.inf)

    def after(state, label):
        predict(network, np.array([label], np.int32), moved := state.copy())
        return moved

    def walk(frame, state, words, total):
        if frame >= len(frames):
            best[words] = max(best[words], total)
            return
        labels, durations = np.split(join(network, frames[frame], state)[0], [len(SPELLINGS)])
        total -= durations.max() + scoring.label_refund * labels.max()
        for duration, cost in zip(network.durations, durations, strict=True):
            walk(frame + duration, state, words, total + cost + labels[2])
            for label in 0, 1:
                score = total + cost + labels[label] + scoring.label_bonus
                walk(frame + duration, after(state, label), (*words, "ab"[label]), score)

    walk(0, after(np.zeros((1, 5, SIZE), "f"), 2), (), 0.0)
    return best


def words(spans):
    return tuple(span.word for span in spans)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("bonus", [0, 4.8])
def test_the_unpruned_search_equals_brute_force(seed, bonus):
    (network, frames), scoring = generated(seed, 5, [1, 2]), Scoring(merged_labels=9, stutter_cost=0.0)
    hot = {"hotwords": compile_hotwords([Phrase("b a", "", 2)])} if bonus else {}
    search = search_of(network, Pruning(lattice_beam=50.0), scoring, **hot)
    search.advance(frames, 2)
    every = {
        said: score + bonus * "".join(said).count("ba") for said, score in brute_force(network, frames, scoring).items()
    }
    found = search.ended().sentences(5)
    assert [words(spans) for spans, _ in found] == sorted(every, key=every.get, reverse=True)[:5]
    assert [score for _, score in found] == pytest.approx(sorted(every.values(), reverse=True)[:5], abs=1e-3)


@pytest.mark.parametrize("seed", range(6))
def test_results_do_not_depend_on_chunks_rewinds_or_what_is_remembered(seed):
    (network, frames), pruning, rng = generated(seed, 300), Pruning(6.0, 12, 4.0), np.random.default_rng(seed)
    whole, pieces = search_of(network, pruning), search_of(network, pruning)
    whole.advance(frames, 0)
    while (done := pieces.settled_frames) < len(frames):
        count = min(int(rng.integers(0, 30)), len(frames) - done)
        guesses = rng.normal(size=(int(rng.integers(0, 20)), SIZE)).astype("f")
        pieces.advance(np.concatenate([frames[done : done + count], guesses]), count)
        if rng.random() < 0.2:
            pieces._predictor.keys[:] = -1
    pieces.advance(frames[:0], 0)
    ours, theirs = ([span[1:] for span in search.ended().best] for search in (pieces, whole))
    assert ours == theirs
    assert len(ours) > 20
    assert pieces.ended().score == pytest.approx(whole.ended().score)
