"""OpenAI's API, through OpenAI's own client. Every answer is also checked against that package's types."""

import base64
import io
import json
import socket
import tempfile
import time
import wave
from contextlib import ExitStack, contextmanager
from itertools import groupby
from pathlib import Path

import httpx2
import numpy as np
import openai
import psutil
import pytest
import soxr
from openai.types import Model
from openai.types import audio as types
from openai.types.realtime import RealtimeServerEvent
from pydantic import TypeAdapter
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from streamasr.audio.files import SAMPLE, read_audio
from streamasr.client.remote import RemoteStream
from streamasr.daemon.gateways.openai.form import MAX_UPLOAD_BYTES
from streamasr.protocol import Final
from tests.speakers.two_voices import TALK
from tests.support import (
    AUDIO,
    FIRST,
    SAYS_FIRST,
    SAYS_SECOND,
    SECOND,
    ServingDaemon,
    encode,
    of,
    pcm,
    quiet,
    said,
    speech,
    streamasr,
    until,
)

INVOICE = "The invoice comes to $25 and is due on March 3rd."
QUESTION = "Where did you put the keys?"
HESITANT = "I think we should send it to the office in Paris."
LISTED_PAGE = "http://localhost:5173"
SERVER_EVENT, STREAM_EVENT = TypeAdapter(RealtimeServerEvent), TypeAdapter(types.TranscriptionStreamEvent)
COMPLETED, DELTA = (f"conversation.item.input_audio_transcription.{stage}" for stage in ("completed", "delta"))


@pytest.fixture(scope="module")
def daemon(recognizer):
    flags = "--no-microphone", "--max-streams", 3, "--origins", LISTED_PAGE
    with tempfile.TemporaryDirectory() as folder, ServingDaemon(folder, *flags) as daemon:
        yield daemon


def client_of(daemon, key="any"):
    return openai.OpenAI(
        base_url=f"http://{daemon.web}/v1", api_key=key, max_retries=0, http_client=httpx2.Client(trust_env=False)
    )


@pytest.fixture
def client(daemon):
    with client_of(daemon) as client:
        yield client


@pytest.fixture
def http(daemon):
    with httpx2.Client(base_url=f"http://{daemon.web}", trust_env=False, timeout=60) as http:
        yield http


def wav(*parts):
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, 16_000, 0, "NONE", ""))
        writer.writeframes(pcm(*parts))
    return "speech.wav", file.getvalue()


def transcribe(client, file, kind=None, **options):
    response = client.audio.transcriptions.with_raw_response.create(file=file, model="whisper-1", **options)
    return kind.model_validate_json(response.text, strict=True) if kind else response.parse()


def plain(text):
    return text.lower().replace(".", "").replace(",", "")


def metric(http, name):
    return float(http.get("/metrics").text.partition(f"\nstreamasr_{name} ")[2].split()[0])


class Live:
    def __init__(self, connection):
        self.connection, self.events = connection, []
        self.until("session.created")

    def until(self, kind):
        while True:
            self.events.append(SERVER_EVENT.validate_json(self.connection.recv_bytes(), strict=True))
            if self.events[-1].type == kind:
                return self.events[-1]
            assert self.events[-1].type != "error", self.events[-1]

    def of(self, kind):
        return [event for event in self.events if event.type.endswith(kind)]

    def update(self, **given):
        self.connection.session.update(session={"type": "transcription", "audio": {"input": given}})

    def append(self, data):
        self.connection.input_audio_buffer.append(audio=base64.b64encode(data).decode())

    def hears(self, *parts):
        data = pcm(soxr.resample(np.concatenate(parts), 16_000, 24_000))
        for at in range(0, len(data), 4801):
            self.append(data[at : at + 4801])

    def commit(self):
        self.connection.input_audio_buffer.commit()
        return self.until(COMPLETED)

    def told(self, item):
        return "".join(delta.delta for delta in self.of(DELTA) if delta.item_id == item.item_id)


@contextmanager
def session(client, model="gpt-transcribe", **given):
    with client.realtime.connect(model=model, websocket_connection_options={"proxy": None}) as connection:
        live = Live(connection)
        live.update(**given)
        live.until("session.updated")
        yield live


def test_the_model_is_listed_with_its_languages_and_answers_to_any_name(client):
    (model,) = client.models.list()
    assert Model.model_validate(model.to_dict()).id == "parakeet"
    assert {"en", "de", "uk"} < set(model.languages)
    assert client.models.retrieve("some/other-name").id == "some/other-name"


def test_a_file_reads_as_it_does_from_the_library(client, recognizer):
    result = transcribe(client, SAMPLE, types.Transcription, include=["logprobs"], temperature=0.2)
    assert result.text == " ".join(final.text for final in recognizer.transcribe(SAMPLE))
    assert plain(result.text) == f"{FIRST} {SECOND}"
    assert "".join(token.token for token in result.logprobs) == result.text
    assert result.usage.seconds == pytest.approx(AUDIO.size / 16_000, abs=0.01)
    assert [language.code for language in result.languages] == ["en"]


def test_times_of_words_and_segments(client):
    question, granularities = speech("question", pause=2.5), ["word", "segment"]
    options = {"response_format": "verbose_json", "timestamp_granularities": granularities}
    result = transcribe(client, wav(question, speech("invoice")), types.TranscriptionVerbose, **options)
    assert [segment.text for segment in result.segments] == [QUESTION, INVOICE]
    assert (result.text, result.language) == (f"{QUESTION} {INVOICE}", "en")
    assert result.segments[1].start == pytest.approx(question.size / 16_000, abs=0.3)
    assert all(-1 < segment.avg_logprob <= 0 for segment in result.segments)
    assert " ".join(word.word for word in result.words) == result.text.replace("?", "").replace(".", "")
    (price,) = (word for word in result.words if word.word == "$25")
    assert price.end - price.start > 0.7


def test_the_other_formats(client):
    file = wav(speech("question", pause=0.3))
    assert transcribe(client, file, response_format="text") == f"{QUESTION}\n"
    number, times, text = transcribe(client, file, response_format="srt").strip().splitlines()
    assert (number, times[:9], text) == ("1", "00:00:00,", QUESTION)
    assert transcribe(client, file, response_format="vtt").startswith("WEBVTT\n\n1\n00:00:00.")
    result = transcribe(client, file, types.TranscriptionDiarized, response_format="diarized_json")
    assert [(segment.speaker, segment.text) for segment in result.segments] == [("A", QUESTION)]
    assert transcribe(client, wav(quiet(1)), types.TranscriptionVerbose, response_format="verbose_json").segments == []


def test_speakers_are_told_apart_when_the_format_asks_for_it(client):
    result = transcribe(client, wav(TALK), types.TranscriptionDiarized, response_format="diarized_json")
    assert [speaker for speaker, _ in groupby(segment.speaker for segment in result.segments)] == list("ABAB")


def test_streamed_deltas_add_up_to_the_text(client):
    file = wav(speech("question", "thinking", "paris"))
    stream = transcribe(client, file, stream=True, response_format="diarized_json", chunking_strategy="auto")
    *events, done = (STREAM_EVENT.validate_python(event.to_dict()) for event in stream)
    assert [event.type.rpartition(".")[2] for event in events] == ["delta", "segment"] * 2
    assert "".join(event.delta for event in events[::2]) == done.text
    assert done.text == f"{QUESTION} {HESITANT}"


def test_formats_that_need_seeking_or_a_name_are_read_from_memory(client, tmp_path):
    for name, codec in ("index-last.m4a", "aac"), ("no-header.g722", "g722"):
        path = encode(tmp_path / name, speech("question", pause=0.3), codec)
        assert transcribe(client, path).text == QUESTION
    links = [encode(tmp_path / f"{rate}.ogg", speech("question"), "libopus", rate) for rate in (16_000, 48_000)]
    assert transcribe(client, ("blob", b"".join(map(Path.read_bytes, links)))).text == f"{QUESTION} {QUESTION}"


def test_damage_that_was_passed_over_is_reported(client):
    data = SAMPLE.read_bytes()
    assert transcribe(client, ("a.flac", data[: len(data) // 5])).warnings[0].startswith("upload.flac is damaged at")


def test_an_uploaded_playlist_reads_none_of_the_daemons_files(client, tmp_path):
    private = encode(tmp_path / "private.ts", speech("question"), "aac")
    playlist = tmp_path / "list.m3u8"
    playlist.write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:3,\nfile:{private}\n#EXT-X-ENDLIST\n")
    assert read_audio(playlist).size > 16_000
    with pytest.raises(openai.BadRequestError, match=r"cannot read upload\.m3u8"):
        transcribe(client, playlist)


def test_a_prompt_and_keywords_are_hotwords(client):
    file, right = wav(speech("name", pause=0.3)), "Please forward the report to Zorvanick before lunch."
    assert transcribe(client, file).text != right
    assert transcribe(client, file, prompt="This is a call with our colleague Zorvanick, of 東京.").text == right
    assert transcribe(client, file, keywords=["Acme = Inc"] * 999 + ["Zorvanick"]).text == right


def test_a_language_is_kept_to(client, guten_morgen):
    hints = {}, {"language": "de-CH"}, {"languages": ["fr"]}
    found = [transcribe(client, wav(quiet(0.2)), response_format="verbose_json", **hint).language for hint in hints]
    assert found == ["en", "de", "fr"]
    result = transcribe(client, guten_morgen, language="de")
    assert (plain(result.text), result.languages[0].code) == ("guten morgen", "de")


@pytest.mark.parametrize(
    ("options", "param", "cause"),
    [
        ({"file": ("a.wav", b"no audio")}, "file", "cannot read"),
        ({"file": ("a.wav", b"no audio"), "stream": True}, "file", "cannot read"),
        ({"file": ("a.wav", b"")}, "file", "empty"),
        ({"language": "ja"}, "language", "use one of .*de"),
        ({"keywords": ["東京"]}, "keywords", "東京"),
        ({"prompt": "x" * 70_000}, "prompt", "65536"),
        ({"response_format": "xml"}, "response_format", "xml"),
        ({"timestamp_granularities": ["letter"]}, "timestamp_granularities", "letter"),
    ],
)
def test_a_bad_request_names_its_field(client, options, param, cause):
    with pytest.raises(openai.BadRequestError, match=cause) as refused:
        transcribe(client, **{"file": SAMPLE} | options)
    assert (refused.value.type, refused.value.param) == ("invalid_request_error", param)


def test_what_is_no_transcription_request_is_refused_in_the_same_shape(client, http):
    with pytest.raises(openai.NotFoundError, match="only transcribes"):
        client.embeddings.create(input="text", model="any")
    path, form = "/v1/audio/transcriptions", {"Content-Type": "multipart/form-data; boundary=b"}
    answers = http.post(path, json={}), http.post(path, content=b"--b\r\nno", headers=form), http.get("/v1/realtime")
    assert [(one.status_code, one.json()["error"]["type"]) for one in answers] == [(400, "invalid_request_error")] * 3


@contextmanager
def upload_begun(daemon, length, body=b""):
    with socket.create_connection(daemon.web.split(":"), 10) as connection:
        headers = f"Host: {daemon.web}\r\nContent-Type: multipart/form-data; boundary=b\r\nContent-Length: {length}"
        connection.sendall(f"POST /v1/audio/transcriptions HTTP/1.1\r\n{headers}\r\n\r\n".encode() + body)
        yield connection


def form_of(data):
    return b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.wav"\r\n\r\n' + data + b"\r\n--b--\r\n"


def test_an_upload_over_the_limit_is_refused_and_none_reaches_the_disk(daemon, http):
    with upload_begun(daemon, MAX_UPLOAD_BYTES + 1) as connection:
        assert b" 413 " in connection.recv(100)
    process, files = psutil.Process(daemon.process.pid), set()

    def of_unstated_length():
        yield form_of(b"")[:-9]
        for _ in range(MAX_UPLOAD_BYTES // (1 << 22) + 1):
            yield bytes(1 << 22)
            files.update(process.open_files())

    written, before = process.io_counters().write_bytes, set(process.open_files())
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    answer = http.post("/v1/audio/transcriptions", content=of_unstated_length(), headers=headers)
    assert (answer.status_code, answer.json()["error"]["message"]) == (413, "the upload is over the limit of 100 MB")
    assert files <= before
    assert process.io_counters().write_bytes - written < 1 << 20


def test_a_form_of_endless_lines_is_refused_before_its_end(daemon):
    with upload_begun(daemon, 1 << 20, b"\n" * 20_000) as connection:
        assert b" 400 " in connection.recv(100)


def test_long_uploads_keep_out_neither_a_live_stream_nor_a_short_upload_and_end_with_their_clients(
    daemon, client, http
):
    body, opened = form_of(wav(np.tile(AUDIO, 80))[1]), metric(http, "streams_opened_total")
    with ExitStack() as stack:
        for _ in range(2):
            stack.enter_context(upload_begun(daemon, len(body), body))
        assert transcribe(client, wav(speech("question", pause=0.2))).text == QUESTION
        stack.enter_context(upload_begun(daemon, len(body), body))
        until(lambda: metric(http, "streams_opened_total") == opened + 4)
        with pytest.raises(openai.RateLimitError, match="limit of 3 uploads"):
            transcribe(client, wav(quiet(0.1)))
        with RemoteStream(daemon.local, partials=False) as stream:
            assert said(of(Final, stream.feed(pcm(SAYS_SECOND)) + stream.close())) == [SECOND]
    process = psutil.Process(daemon.process.pid)
    until(lambda: process.cpu_percent(0.5) < 5, seconds=20)


def test_server_vad_makes_an_item_of_each_utterance(client):
    with session(client, turn_detection={"type": "server_vad", "silence_duration_ms": 400}) as live:
        live.hears(quiet(1), speech("question", "invoice"))
        first, second = live.until(COMPLETED), live.until(COMPLETED)
    assert [first.transcript, second.transcript] == [live.told(first), live.told(second)] == [QUESTION, INVOICE]
    stages = [event.type.rpartition(".")[2] for event in live.events[2:] if event.type != DELTA]
    assert stages == ["speech_started", "speech_stopped", "committed", "added", "done", "completed"] * 2
    assert [event.previous_item_id for event in live.of("committed")] == [None, first.item_id]
    assert live.of("speech_started")[0].audio_start_ms == pytest.approx(1000 - 300, abs=150)
    spoken_ms = speech("question", pause=0).size / 16
    assert live.of("speech_stopped")[0].audio_end_ms == pytest.approx(1000 + spoken_ms + 400, abs=200)


def test_semantic_vad_waits_through_a_hesitation(client):
    with session(client, turn_detection={"type": "semantic_vad"}) as live:
        live.hears(speech("question", "thinking"), speech("paris", pause=2.5))
        items = live.until(COMPLETED), live.until(COMPLETED)
        live.hears(speech("question", pause=0))
        assert live.commit().transcript == QUESTION
    assert [item.transcript for item in items] == [live.told(item) for item in items] == [QUESTION, HESITANT]
    assert [len(live.of(stage)) for stage in ("speech_started", "speech_stopped", "committed")] == [3, 3, 3]


@pytest.mark.parametrize("detection", ["server_vad", "semantic_vad"])
def test_speech_that_is_cleared_makes_no_item(client, detection):
    with session(client, turn_detection={"type": detection}) as live:
        live.hears(speech("thinking", pause=0.3))
        live.connection.input_audio_buffer.clear()
        live.until("input_audio_buffer.cleared")
    assert [event.type.rpartition(".")[2] for event in live.events[2:]] == [
        "speech_started",
        "speech_stopped",
        "cleared",
    ]


def test_deltas_come_while_someone_speaks_and_are_never_taken_back(client):
    with session(client, turn_detection=None) as live:
        audio = np.concatenate([SAYS_FIRST, quiet(0.1), SAYS_SECOND])
        for at in range(0, audio.size, 1600):
            live.hears(audio[at : at + 1600])
            time.sleep(0.1)
        live.update()
        live.until("session.updated")
        early = "".join(delta.delta for delta in live.of(DELTA))
        item = live.commit()
    assert plain(early).startswith("these words")
    assert live.told(item) == item.transcript
    assert plain(item.transcript) == f"{FIRST} {SECOND}"


def test_without_turn_detection_the_client_commits_and_clears(client):
    with session(client, model="gpt-live-transcribe") as live:
        live.hears(speech("question"), speech("invoice", pause=0)[:16_000])
        live.connection.input_audio_buffer.clear()
        live.until("input_audio_buffer.cleared")
        live.hears(speech("thinking"), speech("paris", pause=0))
        item = live.commit()
        assert item.transcript == live.told(item) == HESITANT
        live.update(transcription={"prompt": "Zorvanick, Acme"})
        live.hears(speech("name", pause=0))
        assert "Zorvanick" in live.commit().transcript
        live.hears(quiet(0.3))
        assert live.commit().transcript == ""
    assert not live.of("speech_started")


@pytest.mark.parametrize(("kind", "ending", "codec"), [("pcmu", "ul", "pcm_mulaw"), ("pcma", "al", "pcm_alaw")])
def test_a_commit_in_a_telephones_speech_makes_one_item(client, tmp_path, kind, ending, codec):
    with session(client, format={"type": f"audio/{kind}"}) as live:
        live.append(encode(tmp_path / f"a.{ending}", speech("question", pause=0), codec, 8000).read_bytes())
        assert live.commit().transcript == QUESTION
        live.update()
        live.until("session.updated")
    assert len(live.of("committed")) == 1


def test_a_bad_event_gets_an_error_and_the_session_goes_on(client):
    def update(**given):
        return {"type": "session.update", "session": {"audio": {"input": given}}}

    bad = {
        "type": {"type": "response.create"},
        "audio": {"type": "input_audio_buffer.append", "audio": "%%%"},
        None: {"type": "input_audio_buffer.commit"},
        "language": update(transcription={"language": "ja"}),
        "session.audio.input.format.type": update(format={"type": "audio/opus"}),
        "session.type": {"type": "session.update", "session": {"type": "realtime"}},
    }
    with session(client) as live:
        for param, event in bad.items():
            live.connection.send_raw(json.dumps(event | {"event_id": "mine"}))
            error = live.until("error").error
            assert (error.param, error.event_id) == (param, "mine")
        for text in "{", "[]", '{"session":' + "[" * 100_000:
            live.connection.send_raw(text)
            assert live.until("error").error.code == "invalid_event"
        live.append(pcm(np.zeros(24_000 * 30), soxr.resample(speech("question"), 16_000, 24_000)))
        assert live.until(COMPLETED).transcript == QUESTION


def test_sessions_count_as_streams_until_their_clients_leave(client, http):
    until(lambda: metric(http, "streams") == 0)
    with session(client), session(client), session(client), pytest.raises(InvalidStatus, match="429"):
        session(client).__enter__()
    until(lambda: metric(http, "streams") == 0)


def test_only_listed_pages_may_ask(http):
    asked = http.options("/v1/audio/transcriptions", headers={"Origin": LISTED_PAGE})
    assert "Authorization" in asked.headers["Access-Control-Allow-Headers"]
    assert http.get("/v1/models", headers={"Origin": LISTED_PAGE}).headers["Access-Control-Allow-Origin"] == LISTED_PAGE
    for method in "OPTIONS", "POST":
        refused = http.request(method, "/v1/audio/transcriptions", headers={"Origin": "http://localhost:1"})
        assert (refused.status_code, refused.headers.get("Access-Control-Allow-Origin")) == (403, None)


def test_the_token_is_the_key_where_one_is_needed(runtime):
    assert streamasr("keys", "someone", cwd=runtime).returncode == 0
    with ServingDaemon(runtime, "--model", "sphinx", "--no-microphone", "--secure") as daemon:
        with pytest.raises(openai.AuthenticationError) as refused:
            transcribe(client_of(daemon), SAMPLE)
        assert refused.value.code == "invalid_api_key"
        with pytest.raises(InvalidStatus, match="401"):
            session(client_of(daemon)).__enter__()
        text = transcribe(client_of(daemon, daemon.token), wav(SAYS_SECOND), prompt="Zorvanick", language="en").text
        assert "computer" in text
        browsers = ["realtime", f"openai-insecure-api-key.{daemon.token}"]
        with connect(f"ws://{daemon.web}/v1/realtime", subprotocols=browsers, proxy=None) as connection:
            assert (connection.subprotocol, json.loads(connection.recv())["type"]) == ("realtime", "session.created")
