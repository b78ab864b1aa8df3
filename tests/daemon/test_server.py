import signal
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import msgpack
import pytest
import zmq

from streamasr.audio.files import SAMPLE
from streamasr.errors import StreamasrError
from streamasr.protocol import Speech
from tests.support import AUDIO, FIRST, SAYS_FIRST, SAYS_SECOND, SECOND, of, quiet, said, streamasr, until

ENVELOPE = {"type", "v", "run", "stream", "seq", "time"}
FIELDS = {
    "partial": {"utterance", "words", "stable", "text", "start", "end"},
    "final": {"utterance", "text", "words", "confidence", "alternatives", "reason", "continues", "start", "end"},
    "speech": {"utterance", "active", "start"},
    "status": {"state", "lag_ms", "level_db", "beam", "max_active", "origin"},
}


def test_plain_zeromq_clients_get_the_contract(serve, runtime):
    pub, messages = f"ipc://{runtime}/streamasr/pub", defaultdict(list)
    example = [sys.executable, Path(__file__).parents[2] / "tools/subscriber.py", pub]
    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.rcvtimeo = 60_000
        socket.connect(pub)
        socket.subscribe("")
        with subprocess.Popen(example, stdout=subprocess.PIPE, text=True) as subscriber:
            try:
                daemon = serve("--input", SAMPLE)
                while not messages["status"] or messages["status"][-1]["state"] != "stopped":
                    topic, body = socket.recv_multipart()
                    messages[topic.decode()].append(msgpack.unpackb(body))
                assert subscriber.stdout.readline().strip() == messages["final"][0]["text"]
            finally:
                subscriber.kill()
    assert daemon.ends() == 0
    assert said(daemon.finals) == [FIRST, SECOND]
    assert (runtime / "streamasr").stat().st_mode & 0o777 == 0o700
    for topic, fields in FIELDS.items():
        assert all(message.keys() >= ENVELOPE | fields and message["type"] == topic for message in messages[topic])
        first = messages[topic][0]["seq"] if topic == "status" else 1
        assert [message["seq"] for message in messages[topic]] == list(range(first, first + len(messages[topic])))


def test_commands(serve, runtime):
    daemon = serve("--input", "-").reaches("listening")
    command = daemon.client.command
    for audio, action in (SAYS_FIRST, "flush"), (SAYS_SECOND, "cancel"):
        daemon.hears(quiet(1), audio, quiet(0.2))
        time.sleep(0.5)
        command(action)
    until(lambda: len(daemon.finals) == 2)
    assert [(final.reason, said([final])) for final in daemon.finals] == [("flush", [FIRST]), ("cancelled", [])]

    history = command("history", run=daemon.finals[0].run, stream="mic", since=1)
    assert ([final["seq"] for final in history["finals"]], history["truncated"]) == ([2], False)
    assert len(command("history", run="an earlier run", since=9)["finals"]) == 2
    command("forget")
    assert (command("history")["finals"], command("history")["truncated"]) == ([], True)

    config = runtime / "streamasr/config.toml"
    for text, cause in ("beam = 'wide'", "beam"), ("threads = 7", "restart"):
        config.write_text(text)
        with pytest.raises(StreamasrError, match=cause):
            command("reload")
    config.write_text("endpoint = 1500")
    command("reload")
    daemon.hears(AUDIO, quiet(2))
    until(lambda: said(daemon.finals)[-1] == f"{FIRST} {SECOND}")

    assert f"pub: ipc://{runtime}/streamasr/pub" in streamasr("ctl", "status").stdout
    assert "already running" in streamasr("serve", "--input", "-").stderr
    assert streamasr("ctl", "stop").returncode == 0
    assert daemon.ends() == 0
    assert "no daemon answers" in streamasr("ctl", "status").stderr


def test_bad_requests_are_answered_and_harmless(serve):
    daemon = serve("--input", "-").reaches("listening")
    bad = [[b""], [b"\xc1"], [b"\x91" * 5000], [b"a", b"b"], [b"\x81\x90\x01"]]
    bad += [[msgpack.packb(body)] for body in (7, {}, {"cmd": "dance"}, {"cmd": "history", "since": "x"})]
    with zmq.Context() as context, context.socket(zmq.REQ) as socket:
        socket.rcvtimeo, socket.linger = 10_000, 0
        socket.connect(daemon.client.control)
        for frames in bad:
            socket.send_multipart(frames)
            assert msgpack.unpackb(socket.recv())["ok"] is False
    assert daemon.client.command("status")["ok"]


def test_sigterm_in_mid_sentence_publishes_the_last_words(serve):
    daemon = serve("--input", "-").reaches("listening")
    daemon.hears(SAYS_FIRST)
    until(lambda: of(Speech, daemon.events))
    time.sleep(0.5)
    daemon.process.send_signal(signal.SIGTERM)
    assert daemon.ends() == 0
    assert said(daemon.finals) == [FIRST]
