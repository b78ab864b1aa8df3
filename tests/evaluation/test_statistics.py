import pytest
from scipy.stats import binomtest

from streamasr.evaluation.report import by_speaker, confusion_matrix
from streamasr.evaluation.scoring import align_words
from streamasr.evaluation.statistics import binomial_test, confidence_interval, duels, holm


@pytest.mark.parametrize("case", [(9, 10, 0.5), (0, 7, 0.3), (420, 1000, 0.4)])
def test_the_binomial_test_is_scipys(case):
    assert binomial_test(*case) == pytest.approx(binomtest(*case).pvalue)


def test_mcnemar_counts_only_the_words_on_which_the_models_differ():
    first, second = (
        align_words(["go"] * 30, heard, True) for heard in (["go"] * 29 + [""], ["no so"] * 9 + ["go"] * 21)
    )
    assert duels(first, second)["go"].mcnemar == pytest.approx(22 / 1024)


def test_holm():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_the_interval_is_close_to_the_binomial_one_for_lone_words():
    outcomes = align_words(["a"] * 400, ["a"] * 320 + ["b"] * 80, True)
    assert confidence_interval(outcomes) == pytest.approx(
        [100 * p for p in binomtest(80, 400).proportion_ci()], abs=0.6
    )
    assert confidence_interval(outcomes[:100]) == pytest.approx([100 * p for p in binomtest(0, 100).proportion_ci()])


def test_confusions_and_speakers():
    outcomes = align_words(["a b", "a"], ["a a", ""], True)
    assert confusion_matrix(outcomes) == (["a", "b", "-"], [[1, 0, 1], [1, 0, 0], [0, 0, 0]])
    assert [row.split()[:3] for row in by_speaker(outcomes, "xy")][2:] == [["x", "2", "50.00"], ["y", "1", "100.00"]]
