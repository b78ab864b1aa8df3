"""Each way of finding the best sentences, against the list of all of them."""

from itertools import islice

import numpy as np
import pytest

from streamasr.search.language import open_language
from streamasr.search.pruning import EVERY_PATH, OTHER_WORDS_AT_BOUNDARIES, Pruning
from streamasr.search.second_pass import trellis
from streamasr.search.second_pass.backward import backward_nbest
from streamasr.search.second_pass.stack import stack_decode
from streamasr.search.viterbi import Viterbi
from tests.search.tasks import tangle, text, word_loop

UNPRUNED = Pruning(lattice_beam=np.inf)
seeds = pytest.mark.parametrize("seed", range(18))


def listed(sentences):
    return {text(spans): score for spans, score in sentences}


def nbest(space, scores, rivals, word_dependent=False):
    search = Viterbi(space.speaking(word_dependent=word_dependent), UNPRUNED._replace(rivals=rivals))
    search.advance(scores, len(scores))
    return listed(search.ended().sentences(6))


def assert_leads(found, oracle, count=6):
    assert list(found.values()) == pytest.approx(list(oracle.values())[:count], abs=1e-4)
    assert found == pytest.approx({sentence: oracle[sentence] for sentence in found}, abs=1e-4)


@seeds
@pytest.mark.parametrize("task", [word_loop, tangle])
def test_sentences_leave_the_stack_in_the_oracles_order(seed, task):
    space, scores, oracle = task(seed)
    found = stack_decode(space, trellis.build_trellis(space, scores, UNPRUNED), shortlist=9, breadth=10**6)
    assert_leads(listed(islice(found, 6)), oracle)


@seeds
def test_a_shortlist_of_one_finds_one_true_sentence(seed):
    space, scores, oracle = word_loop(seed)
    ((spans, score),) = stack_decode(space, trellis.build_trellis(space, scores, UNPRUNED), shortlist=1)
    assert score <= oracle[text(spans)] + 1e-4


@seeds
def test_exact_nbest_is_the_oracles(seed):
    space, scores, oracle = word_loop(seed)
    assert_leads(nbest(space, scores, EVERY_PATH), oracle)


@seeds
@pytest.mark.parametrize("word_dependent", [False, True])
def test_approximate_nbest_has_the_best_sentence_and_overrates_none(seed, word_dependent):
    space, scores, oracle = word_loop(seed)
    found = nbest(space, scores, OTHER_WORDS_AT_BOUNDARIES, word_dependent)
    assert_leads(dict(islice(found.items(), 1)), oracle, 1)
    assert len(found) > 1
    assert all(score <= oracle[sentence] + 1e-4 for sentence, score in found.items())


@seeds
def test_word_dependent_nbest_is_exact_up_to_two_words_even_with_no_language(seed):
    space, scores, _ = word_loop(seed, longest=2)
    space = space._replace(language=open_language(space.spellings))
    assert_leads(nbest(space, scores, OTHER_WORDS_AT_BOUNDARIES, True), nbest(space, scores, EVERY_PATH))


@seeds
def test_forward_and_backward_scores_add_up_to_the_viterbi_score_at_every_frame(seed):
    space, scores, oracle = tangle(seed, with_bigram=False)
    points, _ = trellis.backward(*space[:2], *trellis.forward(space, scores, UNPRUNED), scores, np.inf)
    for frame in range(len(scores) + 1) if oracle else []:
        best = max(past + future for at, past, future, *_ in points[1:] if at == frame)
        assert best == pytest.approx(max(oracle.values()), abs=1e-4)


@seeds
@pytest.mark.parametrize("beam", [np.inf, 3.0])
def test_the_backward_pass_finds_the_oracles_sentences_within_the_beam(seed, beam):
    space, scores, oracle = word_loop(seed)
    found = backward_nbest(space, trellis.build_trellis(space, scores, Pruning(lattice_beam=beam)), 99, None)
    count = 6 if beam == np.inf else 1
    assert_leads(listed(found[:count]), oracle, count)


def test_a_richer_model_guides_the_backward_pass():
    space, scores, oracle = word_loop(0)
    wanted = min((sentence for sentence in oracle if len(sentence) == 7), key=oracle.get)
    graph = trellis.build_trellis(space, scores, UNPRUNED)
    assert wanted not in listed(backward_nbest(space, graph, 1, None))
    assert wanted in listed(
        backward_nbest(space, graph, 1, lambda words: 100 * len(words) * wanted.endswith(" ".join(words)))
    )
