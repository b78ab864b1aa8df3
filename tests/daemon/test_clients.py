"""Clients that differ from the usual: in their audio, in what they leave unsaid, and in how they leave."""

import asyncio
import gc
import json
import re
import socket
import struct
import subprocess
import tempfile
import time
import weakref
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

import msgpack
import numpy as np
import psutil
import pytest
import soxr
import zmq
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect
from wyoming import audio
from wyoming.client import AsyncClient

from streamasr.addresses import host_and_port
from streamasr.audio.files import read_audio
from streamasr.daemon.gateways.pcm import Converter, Format
from streamasr.daemon.hub import Hub
from streamasr.daemon.server import Daemon
from streamasr.settings import Settings
from tests.support import SAYS_SECOND, SECOND, ServingDaemon, needs, pcm, quiet, until

SPEECH = np.concatenate([quiet(0.2), SAYS_SECOND, quiet(0.2)])
UPGRADE = b"Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
UPGRADE += b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
CHUNK = b'{"type": "audio-chunk", "data": {"rate": 16000, "width": 2, "channels": 1}, "payload_length": 16000}\n'


@pytest.fixture(scope="module")
def daemon(recognizer):
    """A daemon whose log is kept."""
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        log = Path(folder, "log")
        with log.open("wb") as file:
            patch.setattr(subprocess, "Popen", partial(subprocess.Popen, stderr=file))
            with ServingDaemon(folder, "--no-microphone", "--max-streams", 50) as daemon:
                patch.undo()
                daemon.log = log
                yield daemon


@pytest.fixture
def quiet_log(daemon):
    before = daemon.log.read_text()
    yield
    time.sleep(0.3)
    assert daemon.log.read_text().removeprefix(before) == ""


def encoded(samples, rate, width, channels):
    needs("ffmpeg")
    kind, copies = ["u8", "s16le", "s24le", "s32le"][width - 1], "".join(f"|c{n}=c0" for n in range(channels))
    command = f"ffmpeg -v error -f f32le -ar 16000 -i - -af pan={channels}c{copies} -ar {rate} -f {kind} -"
    return subprocess.run(command.split(), input=samples.tobytes(), capture_output=True, check=True).stdout


def chunks(samples, *form, size=4099):
    data = encoded(samples, *form)
    return [audio.AudioChunk(*form, data[at : at + size]) for at in range(0, len(data), size)]


def wyoming(daemon, pieces):
    async def converse():
        async with AsyncClient.from_uri(f"tcp://{daemon.status['wyoming']}") as client:
            start = audio.AudioStart(pieces[0].rate, pieces[0].width, pieces[0].channels)
            for message in start, *pieces, audio.AudioStop():
                await client.write_event(message.event())
            while (event := await client.read_event()).type not in ("transcript", "error"):
                pass
            return event.data["text"]

    return asyncio.run(converse())


def vosk(daemon, *messages, **options):
    with connect(f"ws://{daemon.web}", proxy=None, **options) as client:
        for message in *messages, {"eof": 1}:
            client.send(message if isinstance(message, bytes) else json.dumps(message))
        return " ".join(filter(None, (json.loads(answer).get("text") for answer in client)))


@pytest.mark.parametrize("form", [(16_000, 1, 1), (16_000, 2, 2), (8000, 2, 4), (44_100, 3, 3), (48_000, 4, 8)])
@pytest.mark.parametrize("size", [7, 4099])
def test_pcm_of_any_format_and_cut_gives_the_samples_that_ffmpeg_was_given(form, size):
    tone, converter = (0.7 * np.sin(np.arange(2000) / 5)).astype(np.float32), Converter(Format(*form))
    data = b"".join(converter.convert(chunk.audio, Format(*form)) for chunk in chunks(tone, *form, size=size))
    samples = np.frombuffer(data + converter.finish(), "<i2") / 32768
    assert abs(samples.size - tone.size) <= 1
    np.testing.assert_allclose(samples[100:1900], tone[100:1900], atol=0.02)


def test_wyoming_audio_may_change_its_format(daemon, quiet_log):
    forms = (16_000, 2, 4), (44_100, 3, 2), (22_050, 1, 1), (48_000, 4, 6)
    parts = zip(np.array_split(SPEECH, 4), forms, strict=True)
    assert wyoming(daemon, [chunk for part, form in parts for chunk in chunks(part, *form)]).lower() == f"{SECOND}."


@pytest.mark.parametrize(("form", "cause"), [((16_000, 5, 1), "width"), ((16_000, 2, 0), "channels")])
def test_an_impossible_format_is_named(daemon, quiet_log, form, cause):
    assert cause in wyoming(daemon, [audio.AudioChunk(16_000, 2, 1, b"00"), audio.AudioChunk(*form, b"")])


def test_digit_strings_with_pauses_stay_apart(daemon, tmp_path):
    needs("espeak-ng")
    parts = []
    for words in "seven three nine five one", "six nine three seven five", "five seven one nine six":
        subprocess.run(["espeak-ng", "-v", "en-us", "-s", "150", "-w", tmp_path / "said.wav", words], check=True)
        parts += [read_audio(tmp_path / "said.wav"), quiet(1)]
    text = wyoming(daemon, chunks(np.concatenate(parts), 16_000, 2, 1))
    assert re.findall(r"\d+", text) == ["73951", "69375", "57196"]


@pytest.mark.parametrize("first", [[], [{"config": {"words": 0, "phrase_list": None}}]])
def test_a_vosk_client_that_names_no_rate_sends_8_khz(daemon, quiet_log, first):
    data, late = pcm(soxr.resample(SPEECH, 16_000, 8000)), {"config": {"sample_rate": 44_100}}
    assert vosk(daemon, *first, data[:3200], late, data[3200:], subprotocols=["ws"]) == SECOND


def test_the_rate_of_such_a_client_is_a_setting(runtime):
    with ServingDaemon(runtime, "--model", "sphinx", "--no-microphone", "--vosk-rate", 48_000) as daemon:
        assert "computer" in vosk(daemon, pcm(soxr.resample(SPEECH, 16_000, 48_000)))


def test_a_phrase_lists_words_may_come_in_any_order(daemon):
    def heard(*phrases):
        return vosk(daemon, {"config": {"sample_rate": 16_000, "phrase_list": phrases}}, pcm(SPEECH))

    assert heard("them to subscribe can [unk]", "Computer, this on", "application any other") == SECOND
    assert heard("one two three", "[unk]") == ""
    with pytest.raises(ConnectionClosed, match="no words"):
        heard("[unk]")


@pytest.mark.parametrize("path", ["", "captions"])
def test_the_first_subprotocol_is_agreed(daemon, quiet_log, path):
    with connect(f"ws://{daemon.web}/{path}?token={daemon.token}", proxy=None, subprotocols=["ws", "x"]) as client:
        assert client.subprotocol == "ws"


def resetting(address):
    """Return a connection that is reset when it is closed."""
    client = socket.create_connection(host_and_port(address), 10)
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    return client


def frame(opcode, data):
    length = bytes([0x80 | len(data)]) if len(data) < 126 else struct.pack(">BH", 0xFE, len(data))
    return bytes([0x80 | opcode]) + length + bytes(4) + data


def get(headers=b"", path=b"/", host=b"localhost"):
    return b"GET %b HTTP/1.1\r\nHost: %b\r\n%b\r\n" % (path, host, headers)


@pytest.mark.parametrize("after", [0, 0.05])
def test_clients_may_vanish_at_any_stage(daemon, quiet_log, after):
    data = pcm(SPEECH)[:16_000]
    conversations = [
        (daemon.web, [get(UPGRADE), frame(9, b"") * 9, frame(2, data), frame(1, b'{"eof": 1}'), frame(8, b"\0\1")]),
        (daemon.web, [get(UPGRADE, f"/captions?since=0&token={daemon.token}".encode())]),
        (daemon.web, [get(path=b"/captions.js"), get(path=b"/metrics")]),
        (daemon.status["wyoming"], [b'{"type": "describe"}\n' * 9, CHUNK, data, b'{"type": "audio-stop"}\n']),
    ]
    for address, steps in conversations:
        for count, step in enumerate(steps):
            for last in step[: len(step) // 2], step:
                with resetting(address) as client:
                    client.sendall(b"".join(steps[:count]) + last)
                    time.sleep(after)
    assert vosk(daemon) == ""


def test_a_gateway_lets_go_of_a_vanished_clients_channel_with_no_garbage_collection(monkeypatch):
    held, opened, real = weakref.WeakSet(), [], Hub.channel

    class Handle:
        def __init__(self, channel):
            self.send, self.drained, self.close = channel.send, channel.drained, channel.close
            held.add(self)
            opened.append(True)

    @asynccontextmanager
    async def watched(*arguments):
        async with real(*arguments) as channel:
            yield Handle(channel)

    monkeypatch.setattr(Hub, "channel", watched)
    settings = Settings(model="sphinx", microphone=False, wyoming="127.0.0.1:0", websocket="127.0.0.1:0")
    with Daemon(lambda: settings) as daemon:
        gc.disable()
        try:
            for way, data in ("wyoming", CHUNK + bytes(16_000)), ("websocket", get(UPGRADE) + frame(2, bytes(320))):
                opened.clear()
                with resetting(daemon.endpoints[way]) as client:
                    client.sendall(data)
                    until(lambda: opened)
                until(lambda: not held, 10)
        finally:
            gc.enable()


def test_bad_http_is_refused_in_silence(daemon, quiet_log):
    requests = [
        b"\x16\x03\x01\x02\x00\x01\r\n\r\n",
        b"GET / HTTP/9.x\r\n\r\n",
        get(b"no colon\r\n"),
        get(b"Content-Length: -1\r\n"),
        get(b"Cookie: " + b"x" * 9000 + b"\r\n"),
        get(b"Content-Encoding: gzip\r\nContent-Length: 4\r\n", b"/nothing") + b"junk",
        get(b"Upgrade: h2c\r\nConnection: Upgrade\r\n"),
        get(UPGRADE + b"Sec-WebSocket-Protocol: \xff\r\n"),
        get(UPGRADE.replace(b"AAAA", b"\xff")),
        get(UPGRADE.replace(b"13", b"\xff")),
        get(b"Upgrade: \xff\r\n"),
        get(UPGRADE + b"Sec-WebSocket-Protocol: a\x01\r\n"),
        get(path=b"/\xff"),
        get(b"Origin: http://a:b\r\n", b"/metrics", host=b"a:b"),
        get(path=b"http://localhost:port/"),
        get(path=b"http://[/"),
    ]
    answers = {}
    for request in requests:
        with socket.create_connection(host_and_port(daemon.web), 3) as client, suppress(TimeoutError):
            client.sendall(request)
            answers[request] = client.recv(100)[9:10]
    assert answers == dict.fromkeys(requests, b"4")


@pytest.mark.parametrize("way", ["control", "local"])
def test_a_message_of_many_frames_is_refused_and_not_copied(daemon, way):
    process, megabytes = psutil.Process(daemon.process.pid), 200
    endpoint = daemon.status["control"] if way == "control" else daemon.local
    Path(f"/proc/{process.pid}/clear_refs").write_text("5")
    before = process.memory_info().rss
    with zmq.Context() as context, context.socket(zmq.REQ if way == "control" else zmq.DEALER) as client:
        client.rcvtimeo, client.linger = 30_000, 0
        client.connect(endpoint)
        client.send_multipart([bytes(10**6)] * megabytes, copy=False)
        assert "one msgpack map" in msgpack.unpackb(client.recv_multipart()[-1])["error"]
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024
    assert peak - before < 1.25 * megabytes * 1e6
    until(lambda: process.memory_info().rss - before < 30e6, 10)


def test_memory_comes_back_from_a_message_that_zeromq_drops_itself(daemon):
    process = psutil.Process(daemon.process.pid)
    before = process.memory_info().rss
    with zmq.Context() as context, context.socket(zmq.DEALER) as client:
        client.rcvtimeo, client.linger = 30_000, 0
        client.connect(daemon.status["control"])
        client.send_multipart([bytes(50_000)] * 4000, copy=False)  # With no empty frame, it is no request.
        client.send_multipart([b"", msgpack.packb({"cmd": "status"})])
        assert msgpack.unpackb(client.recv_multipart()[-1])["ok"]
    until(lambda: process.memory_info().rss - before < 30e6, 10)
