"""The real transducer, and a generated one beside transformers."""

import asyncio
import json

import numpy as np
import pytest
from wyoming import asr, info
from wyoming.audio import AudioChunk, AudioStop
from wyoming.client import AsyncClient

from streamasr.errors import StreamasrError
from streamasr.evaluation.align import align
from streamasr.language.spoken_language import may_change
from streamasr.language.vocabulary import LanguageSettings
from streamasr.models.parakeet.model import DEFAULT, load_parakeet
from streamasr.protocol import Final, Keyword, Partial, Word
from streamasr.recognition.setup import build_setup
from streamasr.recognition.stream import Options, Stream
from streamasr.search.pruning import Pruning
from streamasr.search.transducer import Scoring, TransducerSearch
from streamasr.text.continued import join_continued
from streamasr.units import RATE
from tests.support import AUDIO, FIRST, SECOND, ServingDaemon, encode, fed, of, pcm, quiet, said, speech, until

GERMAN = "Er kommt um acht Uhr, und wir fahren dann nach München."


@pytest.fixture
def stream(recognizer, tmp_path):
    def make(lists=(), **settings):
        for name, text in dict(lists).items():
            (tmp_path / name).write_text(text)
            settings[name] = str(tmp_path / name)
        settings = recognizer.settings.updated(settings | {"latency_budget": 60_000})
        return Stream(build_setup(settings, recognizer.model), Options("test"))

    return make


def greedy(model, frames):
    space = model.head.vocabulary(LanguageSettings()).anything()
    search = TransducerSearch(
        model.network, model.written, space, Pruning(max_active=1), Scoring(0, 0, stutter_cost=0.0)
    )
    search.advance(frames, 0)
    return " ".join(span.written for span in search.ended().best)


def test_a_beam_of_one_is_the_greedy_output_of_transformers(recognizer):
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    reference = transformers.ParakeetForTDT.from_pretrained(DEFAULT[0], revision=DEFAULT[1], dtype="float32")
    audio, model = np.concatenate([speech("question", pause=0.3), AUDIO]), recognizer.model
    audio += quiet(20)[: audio.size]  # We count digital silence otherwise than the reference does.
    features = transformers.ParakeetFeatureExtractor(feature_size=128)(audio, sampling_rate=RATE, return_tensors="pt")
    with torch.inference_mode():
        labels = (
            reference.eval()
            .generate(**features, max_new_tokens=500, decoder_start_token_id=model.network.blank)
            .sequences[0]
            .tolist()
        )
    encoder = model.encoder()
    encoder.push(np.pad(audio, (0, 200)))
    assert (
        greedy(model, encoder.final_pass(audio.size).values)
        == "".join(model.written[label] for label in labels).strip()
    )


def test_a_damaged_checkpoint_is_refused(tmp_path, monkeypatch):
    transformers = pytest.importorskip("transformers")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    encoder = {"hidden_size": 48, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 80}
    config = transformers.ParakeetTDTConfig(
        vocab_size=4, blank_token_id=3, decoder_hidden_size=16, encoder_config=encoder
    )
    transformers.ParakeetForTDT(config).save_pretrained(tmp_path / "tiny")
    (tmp_path / "tiny/tokenizer.json").write_text(json.dumps({"model": {"vocab": {"<unk>": 0, "b": 2, "▁A": 1}}}))
    assert load_parakeet(str(tmp_path / "tiny"), 1).written == ["", " A", "b", ""]
    path = tmp_path / "tiny/config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"durations": [0, 1]}))
    with pytest.raises(StreamasrError, match="joint does not match"):
        load_parakeet(str(tmp_path / "tiny"), 1)


def test_it_writes_its_own_marks_in_files_and_live_whoever_listens(recognizer, stream):
    audio = speech("question", "invoice", "thinking", "paris")
    watched, alone = fed(stream(), audio), fed(stream(), audio, block=5000, partials=False)
    assert of(Final, watched) == of(Final, alone)
    assert len(of(Partial, watched)) > 10
    for finals in of(Final, alone), list(recognizer.transcribe(audio)):
        assert said(finals)[1] == "the invoice comes to twenty five dollars and is due on march third"
        assert [final.text for final in join_continued(finals)] == [
            "Where did you put the keys?",
            "The invoice comes to $25 and is due on March 3rd.",
            "I think we should send it to the office in Paris.",
        ]


def test_a_sentence_changes_the_language_and_english_rules_go_with_it(stream, spoken):
    audio = spoken("de", GERMAN), spoken("ru", "Сегодня очень хорошая погода."), speech("invoice")
    german, russian, english = of(Final, fed(stream(), *audio, partials=False))
    assert [final.language for final in (german, russian, english)] == ["de", "ru", "en"]
    assert german.text.startswith("Er kommt um")
    assert "münchen" in said([german])[0]
    assert "погода" in russian.text
    assert "$25" in english.text


def test_a_word_alone_keeps_to_the_language_and_its_alphabet(stream, spoken):
    (final,) = of(Final, fed(stream(), spoken("ru", "Компьютер"), partials=False))
    assert final.language == "en"
    assert final.text.isascii()
    with pytest.raises(StreamasrError, match="does not know the language 'ja'"):
        stream(language="ja")


def test_spelled_letters_are_a_word_each_and_one_text(recognizer, spoken):
    (final,) = recognizer.transcribe(spoken("en-us", "T, G, J, W, B,"))
    assert (said([final]), final.text.rstrip(".")) == (["t g j w b"], "TGJWB")


def test_an_anchor_keeps_a_whole_sentence_to_its_alphabet(recognizer, spoken):
    audio, model = spoken("ru", "Компьютер, микрофон, телефон"), recognizer.model
    assert greedy(model, model.anchored(audio, "en")).isascii()
    assert not greedy(model, model.anchored(audio, "ru")).isascii()


@pytest.mark.parametrize(
    ("confidence", "language", "changes"), [(0.5, "ru", False), (0.9, "ru", True), (0.5, "de", True)]
)
def test_only_sure_words_change_the_alphabet(confidence, language, changes):
    words = [Word(word, 0, 0, confidence) for word in ("джи", "эйч", "ту")]
    assert may_change(language, "en", words) == changes


@pytest.mark.parametrize(("text", "language"), [("пи джи эйч", "en"), ("где мои ключи", "ru")])
def test_letters_spelled_out_in_another_alphabet_change_no_language(recognizer, text, language):
    assert recognizer.model.identify(text.split(), "en") == language


def test_own_words_work_with_it(stream, spoken, recognizer):
    (final,) = of(Final, fed(stream({"hotwords": "Zorvanick"}, nbest=3), speech("name"), partials=False))
    assert final.text == "Please forward the report to Zorvanick before lunch."
    assert len({other.text for other in final.alternatives}) == 3
    commands = stream({"grammar": "turn on the kitchen light\nyes\nstop"})
    finals = of(Final, fed(commands, speech("light", "question", "enter"), partials=False))
    assert [final.text or final.reason for final in finals] == ["turn on the kitchen light", "rejected", "rejected"]
    (final,) = of(
        Final, fed(stream({"grammar": f"{GERMAN}\nZurück"}, language="de"), spoken("de", GERMAN), partials=False)
    )
    assert final.rule == GERMAN
    spotted = of(Keyword, fed(stream({"keywords": "Screen\nthis computer\nspeak\nbanana"}), AUDIO, quiet(1)))
    assert [keyword.phrase for keyword in spotted] == ["Screen", "this computer"]
    assert said(of(Final, fed(stream(wake="hey jarvis"), speech("sleep", "jarvis")))) == ["turn on the kitchen light"]
    heard = [word.start for final in recognizer.transcribe(AUDIO) for word in final.words]
    assert [word.start for word in align(recognizer, [AUDIO], f"{FIRST} {SECOND}").words] == pytest.approx(
        heard, abs=0.2
    )


def test_german_at_the_microphone_reaches_a_subscriber_as_german(recognizer, sound, serve, spoken, tmp_path):
    daemon = serve().reaches("listening")
    sound.play(encode(tmp_path / "german.wav", spoken("de", GERMAN)))
    (final,) = until(lambda: daemon.finals)
    assert (final.language, final.text.endswith("nach München.")) == ("de", True)


def test_wyoming_clients_are_told_the_languages_and_may_ask_for_one(recognizer, runtime, spoken):
    async def converse(address):
        async with AsyncClient.from_uri(f"tcp://{address}") as client:
            await client.write_event(info.Describe().event())
            languages = info.Info.from_event(await client.read_event()).asr[0].models[0].languages
            chunk = AudioChunk(RATE, 2, 1, pcm(spoken("ru", "Спасибо")))
            for message in asr.Transcribe(language="ru-RU"), chunk, AudioStop():
                await client.write_event(message.event())
            while (event := await client.read_event()).type != "transcript":
                pass
            return languages, event.data

    with ServingDaemon(runtime, "--no-microphone") as daemon:
        languages, transcript = asyncio.run(converse(daemon.status["wyoming"]))
    assert {"de", "en", "ru"} < set(languages)
    assert (transcript["language"], transcript["text"][:4]) == ("ru", "Спас")


@pytest.mark.parametrize("digits", ["77144", "64447744"])
def test_a_digit_is_written_as_often_as_it_was_said(recognizer, digits):
    (final,) = recognizer.transcribe(speech(f"code_{digits}"))
    assert "".join(filter(str.isdigit, final.text)) == digits


def test_a_word_alone_keeps_to_the_alphabet_in_partials_too(new_stream, spoken):
    events = fed(new_stream(live=True), *(spoken("ru", word) for word in ("компьютер", "алекса", "спасибо")))
    assert len(of(Final, events)) == 3
    assert all(event.text.isascii() for event in of(Partial | Final, events))
