"""The lexical tree and its look-ahead, against aligning every sentence on its own."""

from itertools import product

import numpy as np
import pytest

from streamasr.errors import StreamasrError
from streamasr.language.lexicon.dictionary import read_dictionary
from streamasr.language.lexicon.phones import ANYWHERE, Hmm, Phones, place
from streamasr.language.lexicon.pronounced import Lexicon, Pronounced
from streamasr.language.lexicon.sentence import sentence_graph
from streamasr.language.ngram.arpa import write_arpa
from streamasr.language.ngram.model import read_ngrams
from streamasr.language.ngram.scorer import NgramScorer
from streamasr.language.vocabulary import LanguageSettings
from streamasr.search.automaton import follow
from streamasr.search.language import open_language
from streamasr.search.pruning import Pruning
from streamasr.search.space import Space
from streamasr.search.viterbi import Viterbi
from streamasr.training.kneser_ney import estimate

WORDS = {"a": [(1,)], "ab": [(1, 2), (2, 2)], "abb": [(1, 2, 2)], "aba": [(1, 2, 1)], "abba": [(1, 2, 1)]}
FRAMES, UNITS, SILENT = 4, 12, 11
SKIPPING = ((-0.5, -0.7, -1.5), (-np.inf, -0.2, -0.9))


def hmm(where, phone, left, right):
    if where == ANYWHERE:
        return Hmm((SILENT,), ((0.0, 0.0),))
    return Hmm((2 * left + phone - 1, (5 * where + 3 * right + phone) % SILENT), SKIPPING)


PHONES = Phones(["SIL", "A", "B"], 0, [], hmm)


def best_alignment(models, scores, state=0):
    if not len(scores) or not models:
        return 0.0 if not len(scores) and not models else -np.inf
    (units, transitions), rest = models[0], scores[1:]
    onward = [
        best_alignment(models, rest, later) if later < 2 else best_alignment(models[1:], rest) for later in range(3)
    ]
    return scores[0, units[state]] + max(np.add(transitions[state], onward))


def acoustic_score(words, scores):
    best = -np.inf
    for said in product(*map(WORDS.get, words)):
        flat = [(place(at == 0, at == len(word) - 1), phone) for word in said for at, phone in enumerate(word)]
        around = [0, *(phone for _, phone in flat), 0]
        best = max(best, best_alignment([hmm(*one, around[n], around[n + 2]) for n, one in enumerate(flat)], scores))
    return best


@pytest.mark.parametrize("seed", range(6))
def test_the_tree_gives_each_sentence_its_triphones_and_its_trigram_score(tmp_path, seed):
    rng = np.random.default_rng(seed)
    write_arpa(
        tmp_path / "lm", estimate([list(rng.choice(list(WORDS), 3)) for _ in range(6)] + [[w] for w in WORDS], 3)
    )
    vocabulary, _, ngrams = model = read_ngrams(tmp_path / "lm")
    space = Pronounced(Lexicon(PHONES, lambda: WORDS, lambda: model, 0.25), LanguageSettings()).dictation(set())
    scores = -3 * rng.random((FRAMES, UNITS), np.float32)
    scores[:, SILENT] = -99
    search = Viterbi(space, Pruning(lattice_beam=np.inf))
    search.advance(scores, FRAMES)

    def language_score(words):
        node, total = 0, 0.0
        for word in *words, "</s>":
            node, weight, _ = follow(*ngrams, node, vocabulary.index(word))
            total += weight
        return total

    sentences = [words for length in range(1, FRAMES + 1) for words in product(WORDS, repeat=length)]
    sentences = [words for words in sentences if sum(len(WORDS[word][0]) for word in words) <= FRAMES]
    oracle = {words: acoustic_score(words, scores) + language_score(words) - 0.25 * len(words) for words in sentences}
    found = {tuple(span.word for span in spans): score for spans, score in search.ended().sentences(8)}
    assert found == pytest.approx(dict(sorted(oracle.items(), key=lambda item: -item[1])[:8]), abs=1e-3)

    words = next(iter(found))
    assert NgramScorer(space.language, space.spellings).sentence(words) == pytest.approx(
        language_score(words), abs=1e-4
    )
    graph, sounds = sentence_graph(PHONES, [WORDS[word] for word in words])
    search = Viterbi(Space(graph, open_language([" x"] * len(sounds)), [" x"] * len(sounds)), Pruning())
    search.advance(scores, FRAMES)
    assert search.ended().score == pytest.approx(acoustic_score(words, scores), abs=1e-4)


@pytest.mark.parametrize(
    "text",
    ["ab A B\nab(2) B B\n", '\ufeffWord,Pronunciation\r\n\r\nAB,A1 B\r\nAB,"b b"\r\n', ";;; note\nab\tA B # x\nab;B B"],
)
def test_dictionaries_load_as_people_save_them(tmp_path, text):
    (tmp_path / "words").write_text(text, encoding="utf-8")
    assert read_dictionary(tmp_path / "words", PHONES.names) == {"ab": WORDS["ab"]}


@pytest.mark.parametrize(("line", "cause"), [("ab", "needs 1 to"), ("ab A ZZ", "no phone 'zz'")])
def test_a_bad_entry_is_named(tmp_path, line, cause):
    (tmp_path / "words").write_text(f"a A\n{line}")
    with pytest.raises(StreamasrError, match=f"line 2.*{cause}"):
        read_dictionary(tmp_path / "words", PHONES.names)
