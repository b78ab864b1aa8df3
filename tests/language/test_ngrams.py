from math import exp, log

import numpy as np
import pytest
from pocketsphinx import NGramModel

from streamasr.errors import StreamasrError
from streamasr.language.ngram.arpa import START, write_arpa
from streamasr.language.ngram.model import compile_lexicon, load_ngrams, read_ngrams
from streamasr.search.automaton import follow
from streamasr.training.kneser_ney import estimate, sentences
from tests.language.reading import score

WORDS = ["a", "an", "ant", "and", "bee", "be", "cat", "dog", "do"]
ARPA = "\\data\\\nngram 1=3\nngram 2=1\n\n\\1-grams:\n-1 <s> -0.5\n-1 </s>\n-0.5 CAT\n\n"
ARPA += "\\2-grams:\n-0.25 <s> CAT\n\n\\end\\\n"


def corpus(seed, count):
    rng = np.random.default_rng(seed)
    return [[WORDS[min(rank, 9) - 1] for rank in rng.zipf(1.5, rng.integers(1, 8))] for _ in range(count)]


@pytest.mark.parametrize("order", [2, 3, 5])
def test_scores_equal_the_definitions_and_up_to_trigrams_pocketsphinxs(tmp_path, order):
    write_arpa(path := tmp_path / "model.arpa", orders := estimate(corpus(0, 200), order))
    reference, (vocabulary, unigrams, ngrams) = NGramModel.readfile(str(path)), read_ngrams(path)
    lexicon = compile_lexicon(vocabulary, unigrams.tolist())

    def expected(*words):
        """PocketSphinx reads an n-gram backwards, and its logarithms have the base 1.0001."""
        whole = START, *words, "</s>"
        grams = [whole[:end][-order:] for end in range(2, len(whole) + 1)]
        total = pytest.approx(sum(backed_off(orders, gram) for gram in grams), abs=1e-3)
        assert order > 3 or log(1.0001) * sum(reference.prob(list(gram[::-1])) for gram in grams) == total
        return total

    for words in corpus(1, 50):
        assert score(list(" " + " ".join(words)), lexicon=lexicon, ngrams=ngrams) == expected(*words)
        node, total = 0, 0.0
        for word in "<unk>", *words, "</s>":
            node, weight, _ = follow(*ngrams, node, vocabulary.index(word))
            total += weight
        assert total == expected("<unk>", *words)


@pytest.mark.parametrize(("count", "order"), [(1, 1), (1, 5), (3, 3), (500, 4)])
def test_every_history_of_an_estimated_model_sums_to_one(tmp_path, count, order):
    write_arpa(tmp_path / "model.arpa.gz", estimate(corpus(2, count), order))
    vocabulary, _, ngrams = read_ngrams(tmp_path / "model.arpa.gz")
    for node in range(min(300, ngrams.nodes.size)):
        weights = [follow(*ngrams, node, word)[1] for word, text in enumerate(vocabulary) if text != START]
        assert sum(map(exp, weights)) == pytest.approx(1, abs=1e-4)


def test_a_word_counts_its_different_predecessors():
    unigrams = estimate(sentences("San Francisco.\n" * 9 + "My glasses! Your glasses? His glasses."), 2)[0]
    assert unigrams[("glasses",)][0] > unigrams[("francisco",)][0]


def test_unknown_words_escape_at_one_price_and_a_changed_file_is_read_again(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for text, expected in (ARPA, -1.25), (ARPA.replace("-0.25", "-0.125"), -1.125):
        (tmp_path / "model.arpa").write_text(text)
        parts = dict(zip(["lexicon", "ngrams"], load_ngrams(tmp_path / "model.arpa"), strict=True))
        known, *unknown = (score([word], **parts) for word in (" cat", " ca", " cats", " zebra"))
        assert known == pytest.approx(expected * log(10))
        assert unknown == pytest.approx([unknown[0]] * 3)
        assert -20 < unknown[0] < known


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-0.5 CAT", "0.5 CAT", "line 8.*at most 0"),
        ("-0.5 CAT", "nan CAT", "line 8"),
        ("<s> CAT", "<s> DOG", "line 11.*'DOG' is not among"),
        ("1=3", "1=2", "line 8.*2-grams"),
        ("1=3", "1=99999999999", "at most 50000000"),
        ("\\end\\", "", "ends before"),
        ("-1 </s>", "-1 CAT", "listed twice"),
    ],
)
def test_a_bad_model_is_refused_with_its_cause(tmp_path, old, new, message):
    (tmp_path / "bad.arpa").write_text(ARPA.replace(old, new))
    with pytest.raises(StreamasrError, match=rf"bad\.arpa.*{message}"):
        read_ngrams(tmp_path / "bad.arpa")


def backed_off(orders, words):
    """The definition of a back-off model."""
    if words in orders[len(words) - 1]:
        return orders[len(words) - 1][words][0]
    return orders[len(words) - 2].get(words[:-1], (0, 0))[1] + backed_off(orders, words[1:])


@pytest.mark.parametrize("order", [3, 5])
def test_ngrams_whose_history_was_pruned_score_by_backing_off(tmp_path, order):
    rng, (unigrams, *longer) = np.random.default_rng(0), estimate(corpus(0, 200), order)
    orders = [unigrams, *({words: entry for words, entry in ngrams.items() if rng.random() < 0.5} for ngrams in longer)]
    assert any(words[:-1] not in orders[-2] for words in orders[-1])
    write_arpa(tmp_path / "model.arpa", orders)
    vocabulary, _, ngrams = read_ngrams(tmp_path / "model.arpa")
    for sentence in corpus(0, 50) + corpus(1, 50):
        node, words = 0, (START,)
        for word in *sentence, "</s>":
            node, weight, _ = follow(*ngrams, node, vocabulary.index(word))
            words = (*words, word)[-order:]
            assert weight == pytest.approx(backed_off(orders, words), abs=1e-4)
