"""Thousands of short streams through one daemon, over its three protocols."""

import json
import socket
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import psutil
from websockets.sync.client import connect
from wyoming import audio
from wyoming.event import read_event, write_event

from streamasr.addresses import host_and_port
from streamasr.audio.files import SAMPLE, read_audio
from streamasr.audio.playback import to_pcm
from streamasr.client import Client
from streamasr.client.remote import RemoteStream
from streamasr.daemon.memory import TRIM_SECONDS
from streamasr.units import RATE
from tools.benchmark.files import STREAMASR

SECONDS, WORD = 1.6, "words"
SAID = "these words appear on the screen"
PATIENCE = 120


class Memory(NamedTuple):
    """Resident megabytes, and how many of the streams that were `finished` properly were `heard` right."""

    early: float
    late: float
    finished: int
    heard: int


def over_zeromq(status, pcm, words, drop):
    with RemoteStream(status["streams"], **words) as stream:
        events = stream.feed(pcm)
        return None if drop else " ".join(event.text for event in events + stream.close() if event.topic == "final")


def over_wyoming(status, pcm, _, drop):
    with socket.create_connection(host_and_port(status["wyoming"]), PATIENCE) as client, client.makefile("rwb") as file:
        for message in audio.AudioStart(RATE, 2, 1), audio.AudioChunk(RATE, 2, 1, pcm):
            write_event(message.event(), file)
        if drop:
            read_event(file)
            return None
        write_event(audio.AudioStop().event(), file)
        return next(event for event in iter(lambda: read_event(file), None) if event.type == "transcript").data["text"]


def over_websocket(status, pcm, words, drop):
    with connect(f"ws://{status['websocket']}", proxy=None) as client:
        client.send(json.dumps({"config": {"sample_rate": RATE, "phrase_list": words.get("grammar", "").splitlines()}}))
        client.send(pcm)
        answers = [client.recv(PATIENCE)]
        if drop:
            client.socket.shutdown(socket.SHUT_RDWR)
            return None
        client.send('{"eof" : 1}')
        return " ".join(json.loads(answer).get("text", "") for answer in [*answers, client.recv(PATIENCE)])


def plans():
    """Yield a protocol, a client's own words, and whether it drops out. The periods share no factor, so all
    combinations come up. No two lists are the same, so each is compiled."""
    for number, protocol in enumerate(cycle([over_zeromq, over_wyoming, over_websocket])):
        beginnings = [" ".join(SAID.split()[:count]) for count in range(2, 7)]
        lists = {1: {"hotwords": f"screen {number}"}, 3: {"grammar": "\n".join([*beginnings, str(number)])}}
        yield protocol, lists.get(number % 4, {}), number % 5 == 4


def resident_megabytes(daemon):
    time.sleep(1 + TRIM_SECONDS)  # A ZeroMQ client that has gone is noticed within a second.
    return daemon.memory_info().rss / 1e6


def measure(count=5000, early=100, flags=()):
    """Return the daemon's Memory after the `early` streams and after all `count`. `flags` are for `serve`."""
    pcm, texts, remaining, readings = to_pcm(read_audio(SAMPLE)[: int(SECONDS * RATE)]), [], plans(), []
    with tempfile.TemporaryDirectory() as folder:
        pub, control, streams = (f"ipc://{folder}/{name}" for name in ("pub", "control", "streams"))
        ways = "--pub", pub, "--control", control, "--streams", streams
        ways += "--wyoming", "127.0.0.1:0", "--websocket", "127.0.0.1:0"
        with psutil.Popen([*STREAMASR, "serve", "--no-microphone", "--threads", "1", *ways, *flags]) as daemon:
            try:
                client = Client(pub, control)
                while not Path(folder, "streams").exists():
                    assert daemon.poll() is None, "the daemon did not start"
                    time.sleep(0.1)
                while (status := client.command("status"))["state"] == "loading":
                    time.sleep(0.1)
                for share in min(early, count), max(0, count - early):
                    texts += [protocol(status, pcm, *plan) for protocol, *plan in islice(remaining, share)]
                    readings.append(resident_megabytes(daemon))
            finally:
                daemon.kill()
    finished = [text.lower() for text in texts if text is not None]
    return Memory(*readings, len(finished), sum(WORD in text for text in finished))


def streams(options):
    early = min(100, options.streams // 2)
    found = measure(options.streams, early)
    yield f"{found.early:.0f} MB after {early} streams, {found.late:.0f} MB after {options.streams}"
    yield f"{found.heard} of the {found.finished} that were not dropped were heard right"
