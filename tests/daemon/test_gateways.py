"""Wyoming and vosk's protocol, with other people's clients."""

import asyncio
import json
import socket
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest
import soxr
from prometheus_client.parser import text_string_to_metric_families
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect
from wyoming import asr, audio, info
from wyoming.client import AsyncClient

from streamasr.audio.files import read_audio
from streamasr.client.remote import RemoteStream
from tests.support import AUDIO, FIRST, SAYS_SECOND, SECOND, ServingDaemon, pcm, quiet, streamasr

fetch = build_opener(ProxyHandler({})).open


def vosk(daemon, samples, path="", **config):
    with connect(f"ws://{daemon.web}/{path}", proxy=None) as client:
        client.send(json.dumps({"config": config}))
        data, answers = pcm(samples), []
        for message in [*(data[at : at + 7999] for at in range(0, len(data), 7999)), '{"eof" : 1}']:
            client.send(message)
            answers.append(json.loads(client.recv()))
    return answers


def test_wyomings_own_client(gateways):
    async def converse():
        async with AsyncClient.from_uri(f"tcp://{gateways.status['wyoming']}") as client:
            await client.write_event(info.Describe().event())
            assert info.Info.from_event(await client.read_event()).asr[0].supports_transcript_streaming
            stereo = pcm(np.repeat(soxr.resample(AUDIO, 16_000, 22_050), 2))
            chunks = [audio.AudioChunk(22_050, 2, 2, stereo[at : at + 4096]) for at in range(0, len(stereo), 4096)]
            for message in (
                asr.Transcribe(context={"id": 7}),
                audio.AudioStart(22_050, 2, 2),
                *chunks,
                audio.AudioStop(),
            ):
                await client.write_event(message.event())
            return [await client.read_event() for _ in range(5)]

    start, first, second, whole, stop = asyncio.run(converse())
    assert (start.type, stop.type, whole.data["context"]) == ("transcript-start", "transcript-stop", {"id": 7})
    assert whole.data["text"].lower().replace(".", "") == f"{FIRST} {SECOND}"
    assert (first.data["text"] + second.data["text"]).lower().replace(".", "") == f"{FIRST} {SECOND}"


@pytest.mark.parametrize(
    "line",
    [
        '{"type": "audio-chunk", "payload_length": 9999999999}',
        "{}",
        "[1]",
        '{"type": "audio-start", "data": {"rate": 1}}',
    ],
)
def test_a_bad_wyoming_event_gets_an_error(gateways, line):
    with socket.create_connection(gateways.status["wyoming"].split(":"), 10) as client:
        client.sendall(f"{line}\n".encode())
        assert json.loads(client.makefile().readline())["type"] == "error"


def test_vosks_protocol(gateways):
    answers = vosk(gateways, soxr.resample(AUDIO, 16_000, 8000), sample_rate=8000.0)
    results = [answer for answer in answers if answer.get("text")]
    assert [result["text"] for result in results] == [FIRST, SECOND]
    assert results[1]["result"][0].keys() == {"conf", "start", "end", "word"}
    assert any(answer.get("partial", "").startswith("these") for answer in answers)

    phrases = ["any application", "on this computer", "can subscribe to them", "any abdication", "[unk]"]
    last = vosk(gateways, SAYS_SECOND, sample_rate=16_000, phrase_list=phrases, max_alternatives=2, words=0)[-1]
    assert last["alternatives"][0].keys() == {"confidence", "text"}
    assert last["alternatives"][0]["text"] == SECOND
    with pytest.raises(ConnectionClosed, match="rate"):
        vosk(gateways, AUDIO, sample_rate=5)


def test_a_vosk_client_may_name_its_language_and_is_told_it(gateways, guten_morgen):
    answer = vosk(gateways, read_audio(guten_morgen), sample_rate=16_000, language="de-CH")[-1]
    assert (answer["text"], answer["language"]) == ("guten morgen", "de")
    with pytest.raises(ConnectionClosed, match="does not know the language 'ja': use auto, or one of bg"):
        vosk(gateways, quiet(0.1), language="ja")


def test_a_zeromq_client_is_told_the_languages(gateways):
    with RemoteStream(gateways.local, language="pt_BR") as stream:
        assert {"en", "pt"} < set(stream.languages)


def test_health_and_metrics(gateways):
    vosk(gateways, quiet(1))
    assert json.load(fetch(f"http://{gateways.web}/health")) == {"ready": True}
    families = text_string_to_metric_families(fetch(f"http://{gateways.web}/metrics").read().decode())
    assert {family.name: family.samples[0].value for family in families}["streamasr_streams_opened"] >= 1


def test_a_wrong_token_or_origin_gets_nothing(gateways, runtime):
    def refusal(daemon, path, **options):
        with pytest.raises(InvalidStatus) as refused:
            connect(f"ws://{daemon.web}/{path}", proxy=None, **options)
        return refused.value.response.status_code

    assert [refusal(gateways, path) for path in ("captions", "captions?token=%C3%A9")] == [401, 401]
    assert {
        refusal(gateways, f"{path}?token={gateways.token}", origin="http://example.org") for path in ("", "captions")
    } == {403}
    assert streamasr("keys", "someone", cwd=runtime).returncode == 0
    with ServingDaemon(runtime, "--model", "sphinx", "--no-microphone", "--secure") as daemon:
        assert [refusal(daemon, path) for path in ("", "health", f"?token={gateways.token}")] == [401, 401, 401]
        assert vosk(daemon, quiet(0.1), f"?token={daemon.token}")[-1] == {"text": ""}
        with pytest.raises(HTTPError, match="401"):
            fetch(f"http://{daemon.web}/metrics")
