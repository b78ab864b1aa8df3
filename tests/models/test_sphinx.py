"""Sphinx models, against PocketSphinx and its own test recordings."""

import re
import shutil
from math import log
from pathlib import Path

import numpy as np
import pocketsphinx
import pytest
from praatio import textgrid
from scipy.special import logsumexp
from scipy.stats import norm

from streamasr.audio.files import SAMPLE, read_audio
from streamasr.errors import StreamasrError
from streamasr.evaluation.scoring import spoken, word_errors
from streamasr.features.cepstra import Cepstra
from streamasr.language.ngram.model import ROOT, read_ngrams
from streamasr.models.mixtures import Mixtures
from streamasr.models.sphinx.front import read_front
from streamasr.models.sphinx.model import bundled_folder
from streamasr.protocol import Final, Keyword, Partial
from streamasr.recognition.recognizer import Recognizer
from streamasr.search.automaton import follow
from streamasr.search.viterbi import Viterbi
from streamasr.settings import Settings
from tests.support import AUDIO, FIRST, SAYS_SECOND, SECOND, fed, of, pcm, quiet, said, streamasr

DATA = Path("/usr/share/pocketsphinx/test/data")
with_data = pytest.mark.skipif(not DATA.exists(), reason="needs pocketsphinx-testdata")


def sphinx(sources=(), model="sphinx", **settings):
    return Recognizer(
        Settings(model=str(model), **{name: str(v) if isinstance(v, Path) else v for name, v in settings.items()}),
        sources,
    )


def raw(name):
    return np.fromfile(DATA / name, "<i2") / np.float32(32768)


def transcripts(name):
    return {
        key: re.sub("</?s>", "", text).strip()
        for text, key in re.findall(r"(.*) \((\S+).*\)", (DATA / name).read_text())
    }


@pytest.mark.parametrize("books", [[0] * 4, [0, 0, 1, 2], [0, 1, 2, 3]])
def test_mixtures_equal_the_formula(books):
    rng, books = np.random.default_rng(0), np.array(books)
    means, variances = rng.normal(size=(2, books.max() + 1, 3, 5))
    weights, frames = rng.dirichlet(np.ones(3), (4, 2)), rng.normal(size=(6, 5))
    logs = norm.logpdf(frames[:, None, None], means, np.exp(variances / 2))[:, books]
    streams = [logs[..., :2].sum(axis=3), logs[..., 2:].sum(axis=3)]
    expected = sum(logsumexp(stream, axis=2, b=weights[:, n]) for n, stream in enumerate(streams))
    scores = Mixtures.of(means, np.exp(variances), weights, [2, 3], books).score(frames, np.inf)
    assert scores == pytest.approx(expected, abs=1e-3)


def test_cepstra_equal_pocketsphinxs_however_the_audio_is_cut(tmp_path):
    audio = np.frombuffer(pcm(SAYS_SECOND + quiet(9)[: SAYS_SECOND.size]), "<i2")
    decoder = pocketsphinx.Decoder(mfclogdir=str(tmp_path), lm=None, dict=None, loglevel="FATAL")
    decoder.add_word("a", "AH")
    decoder.set_align_text("a")
    decoder.start_utt()
    decoder.process_raw(audio.tobytes(), no_search=True, full_utt=True)
    decoder.end_utt()
    theirs = np.fromfile(next(tmp_path.glob("*.mfc")), ">f4")[1:].reshape(-1, 13)
    cepstra = Cepstra(read_front(bundled_folder() / "en-us").recipe)
    cepstra.push(np.pad(audio[:290], (115, 0)) / np.float32(32768))  # Our frames are centred, and theirs not.
    cepstra._noise[:] = 0
    ours = np.concatenate([cepstra.push(block / np.float32(32768)) for block in np.array_split(audio[290:], 37)])
    assert ours[:200] == pytest.approx(theirs[:200], abs=0.05)


def test_the_binary_trigram_gives_pocketsphinxs_probabilities():
    path = bundled_folder() / "en-us-phone.lm.bin"
    (vocabulary, _, ngrams), reference = read_ngrams(path), pocketsphinx.NGramModel.readfile(str(path))
    phones = [word for word in vocabulary if word.isalpha()]
    for words in np.random.default_rng(0).choice(phones, (300, 3)).tolist():
        node = ROOT
        for word in words:
            node, weight, _ = follow(*ngrams, node, vocabulary.index(word))
        assert weight == pytest.approx(reference.prob(words[::-1]) * log(1.0001), abs=1e-3)


def test_it_runs_live_with_partials_keywords_and_added_words(tmp_path):
    (tmp_path / "added").write_text("Subskribe S AH B S K R AY B")
    (tmp_path / "hot").write_text("Subskribe: 3")
    (tmp_path / "keys").write_text("computer")
    recognizer = sphinx(
        dictionary=tmp_path / "added", hotwords=tmp_path / "hot", keywords=tmp_path / "keys", latency_budget=9999
    )
    events = fed(recognizer.stream(), AUDIO, quiet(1))
    assert of(Final, events)[1].text.endswith("application on this computer can Subskribe to them")
    assert len(of(Partial, events)) > 20
    assert [keyword.phrase for keyword in of(Keyword, events)] == ["computer"]


def test_a_word_with_no_pronunciation_is_named(tmp_path):
    (tmp_path / "hot").write_text("fine\nzzyzxq")
    with pytest.raises(StreamasrError, match="line 2: the model's dictionary lacks 'zzyzxq'"):
        sphinx(hotwords=tmp_path / "hot")


@pytest.mark.parametrize("search", ["viterbi", "stack", "forward-backward", "exact", "word-dependent", "lattice"])
@pytest.mark.parametrize("model", ["sphinx", "parakeet"])
def test_every_strategy_makes_finals_with_alternatives(new_stream, model, search):
    stream = sphinx(search=search, nbest=3).stream(False) if model == "sphinx" else new_stream(search=search, nbest=3)
    (final,) = of(Final, fed(stream, quiet(0.5), SAYS_SECOND, quiet(1)))
    assert said([final]) == [final.alternatives[0].text]
    assert final.alternatives[0].text.split()[:-1] == SECOND.split()[:-1]
    assert [other.score for other in final.alternatives] == sorted((o.score for o in final.alternatives), reverse=True)
    assert final.words[1].start == pytest.approx(0.75, abs=0.15)


@pytest.mark.parametrize("search", ["viterbi", "forward-backward"])
def test_further_knowledge_sources_choose_among_the_best_sentences(tmp_path, search):
    audio = np.concatenate([quiet(0.5), SAYS_SECOND, quiet(1)])
    (final,) = sphinx(nbest=2, search=search).transcribe(audio)
    rival = final.alternatives[1].text
    assert spoken(sphinx([lambda words: 50.0 * (" ".join(words) == rival)], search=search).transcribe(audio)) == rival
    (tmp_path / "text").write_text(f"{rival}\n" * 20)
    streamasr("lm", tmp_path / "text", "--out", tmp_path / "lm")
    assert spoken(sphinx(rescore_lm=tmp_path / "lm", search=search).transcribe(audio)) == rival


def test_alignment_gives_phones_in_a_textgrid(tmp_path):
    (tmp_path / "grid").write_text(
        streamasr("align", SAMPLE, f"{FIRST} {SECOND}", "--model=sphinx", "--format=textgrid").stdout
    )
    words, phones = (tier.entries for tier in textgrid.openTextgrid(tmp_path / "grid", False).tiers)
    assert " ".join(word.label for word in words) == f"{FIRST} {SECOND}"
    assert [phone.label for phone in phones if words[5].start <= phone.start < words[5].end] == [
        "S",
        "K",
        "R",
        "IY",
        "N",
    ]
    decoder = pocketsphinx.Decoder(lm=None, loglevel="FATAL")
    decoder.set_align_text(f"{FIRST} {SECOND}")
    decoder.start_utt()
    decoder.process_raw(pcm(AUDIO + quiet(20)[: AUDIO.size]), full_utt=True)
    decoder.end_utt()
    starts = [word.start_frame / 100 for word in decoder.seg() if word.word[0] not in "<["]
    assert [word.start for word in words] == pytest.approx(starts, abs=0.08)


@with_data
def test_its_grammars_give_their_transcripts_and_reject_other_speech():
    cards = sphinx(grammar=DATA / "cards/cards.gram")
    for name, text in transcripts("cards/cards.transcription").items():
        assert spoken(cards.transcribe(DATA / f"cards/{name}.wav")) == text
    assert not spoken(cards.transcribe(SAMPLE))


@with_data
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"grammar": DATA / "goforward.gram"},
        {"lm": DATA / "turtle.lm.bin", "dictionary": DATA / "turtle.dic"},
    ],
)
def test_go_forward(settings):
    assert spoken(sphinx(**settings).transcribe(raw("goforward.raw"))) == "go forward ten meters"


@with_data
def test_a_continuous_model_with_its_dictionary_and_ngrams_beside_it(tmp_path):
    for name in "an4_ci_cont", "turtle.dic", "turtle.lm.bin":
        (shutil.copy if "." in name else shutil.copytree)(DATA / name, tmp_path / name)
    assert spoken(sphinx(model=tmp_path / "an4_ci_cont").transcribe(raw("goforward.raw"))) == "go forward ten meters"


@with_data
def test_the_audiobook_has_no_more_errors_than_with_pocketsphinx():
    truth, recognizer = transcripts("librivox/transcription"), sphinx()
    ours = [spoken(recognizer.transcribe(read_audio(DATA / f"librivox/{name}.wav"))) for name in truth]
    theirs = list(transcripts("librivox/test-lm.match").values())
    assert word_errors([*truth.values()], ours).percent <= word_errors([*truth.values()], theirs).percent


@with_data
def test_a_semi_continuous_model_of_five_states_and_four_streams():
    recognizer, theirs = sphinx(model=DATA / "tidigits"), transcripts("tidigits/test-tidigits-simple.match")
    assert spoken(recognizer.transcribe(raw("tidigits/dhd.2934z.raw"))) == "two nine three four zero"
    truth, ours = transcripts("tidigits/tidigits.lsn"), {}
    for name in truth:
        cepstra = np.fromfile(DATA / f"tidigits/{name}.mfc", ">f4")[1:].reshape(-1, 13).astype(np.float32)
        search = Viterbi(recognizer.setup.spaces.words, recognizer.setup.pruning)
        search.advance(recognizer.model.score(cepstra - cepstra.mean(axis=0)), len(cepstra))
        ours[name] = " ".join(span.word for span in search.ended().best)
    assert {name: ours[name] for name in truth if theirs[name] == truth[name] != ours[name]} == {}
