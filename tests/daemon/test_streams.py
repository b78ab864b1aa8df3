"""Clients' own streams over ZeroMQ."""

import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import msgpack
import numpy as np
import pytest
import soxr
import zmq

from streamasr import addresses
from streamasr.audio.files import SAMPLE
from streamasr.client import Client, remote
from streamasr.client.remote import RemoteStream
from streamasr.daemon.server import Daemon
from streamasr.errors import StreamasrError
from streamasr.nn.scheduler import Scheduler, run_alone
from streamasr.protocol import Final, Partial
from streamasr.settings import Settings
from tests.support import (
    AUDIO,
    FIRST,
    SAYS_FIRST,
    SAYS_SECOND,
    SECOND,
    STREAMASR,
    ServingDaemon,
    needs,
    of,
    pcm,
    quiet,
    said,
    speech,
    streamasr,
    until,
)

ROOT = Path(__file__).parents[2]


def heard(endpoint, /, audio=AUDIO, **options):
    with RemoteStream(endpoint, **options) as stream:
        return of(Final, stream.feed(pcm(audio)) + stream.close())


def history(daemon, stream):
    return [final["text"] for final in daemon.client.command("history", stream=stream)["finals"]]


def is_free(daemon):
    with suppress(StreamasrError), ExitStack() as stack:
        for stream in [stack.enter_context(RemoteStream(daemon.local)) for _ in range(4)]:
            stream.close()
        return True


def test_a_batch_gives_each_stream_exactly_its_own_scores(recognizer):
    def scores(audio, run=run_alone):
        encoder = recognizer.model.encoder(run_pass=run)
        encoder.push(audio)
        return encoder.final_pass(audio.size).values

    clips, scheduler = (
        [AUDIO[at : at + 12_000] * gain for at, gain in ((5000, 1), (20_000, 0.01), (70_000, 30), (0, 1))],
        Scheduler(1),
    )
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(scores, clips, [scheduler.run] * 4))
    assert all(np.array_equal(scores(clip), found) for clip, found in zip(clips, together, strict=True))
    assert scheduler.batches < scheduler.passes == 4


def test_streams_have_their_own_rates_and_words_and_stay_private(gateways):
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(
            heard, gateways.remote, soxr.resample(AUDIO, 16_000, 44_100), rate=44_100, name="a", hotwords="Subscribe"
        )
        strict = pool.submit(heard, gateways.remote, name="b", grammar=f"stop\n{SECOND}", publish=True)
    assert said(slow.result()) == [FIRST, SECOND]
    assert "Subscribe" in slow.result()[1].text
    assert [(final.stream, final.seq) for final in strict.result()] == [("b", 1), ("b", 2)]
    assert (history(gateways, "a"), history(gateways, "b")) == ([], ["", SECOND])


def test_a_published_utterance_gets_its_final_though_the_client_vanishes(gateways):
    with RemoteStream(gateways.remote, name="gone", publish=True) as stream:
        stream.feed(pcm(SAYS_FIRST[:24_000]))
        until(lambda: of(Partial, stream.poll(0.1)))
    assert until(lambda: history(gateways, "gone")) == [""]


def test_listen_works_through_a_daemon(gateways):
    lines = streamasr("listen", "--remote", gateways.remote, "--input", SAMPLE).stdout.lower().splitlines()
    assert [line.strip(".") for line in lines] == [FIRST, SECOND]


def test_a_local_client_shares_the_microphone_with_its_own_grammar_and_endpoint(gateways):
    before = len(history(gateways, "mic"))
    with (
        RemoteStream(gateways.local, microphone=True, grammar=f"stop\n{SECOND}") as commands,
        RemoteStream(gateways.local, microphone=True, endpoint=2500, written=False) as patient,
    ):
        gateways.hears(quiet(1), SAYS_FIRST, quiet(1.2), SAYS_SECOND, quiet(3))
        finals = (event for event in commands.events() if isinstance(event, Final))
        assert [next(finals).reason, next(finals).text] == ["rejected", SECOND]
        assert said([next(event for event in patient.events() if isinstance(event, Final))]) == [f"{FIRST} {SECOND}"]
    assert [text.lower().strip(".") for text in history(gateways, "mic")[before:]] == [FIRST, SECOND]
    until(lambda: is_free(gateways))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"microphone": True}, "only on a local endpoint"),
        ({"name": "mic", "publish": True}, "published already"),
        ({"grammar": "import <etc.passwd>; public <a> = <passwd>;"}, "cannot import"),
        ({"endpoint": 1}, "endpoint"),
    ],
)
def test_a_bad_stream_is_refused_with_the_cause(gateways, options, cause):
    with pytest.raises(StreamasrError, match=cause):
        heard(gateways.remote, **options)


def test_a_stream_beyond_capacity_is_refused_until_one_has_gone(gateways):
    until(lambda: is_free(gateways))
    with ExitStack() as stack:
        for _ in range(4):
            stack.enter_context(RemoteStream(gateways.remote))
        with pytest.raises(StreamasrError, match="limit of 4 streams"):
            heard(gateways.remote)
    until(lambda: is_free(gateways))


def test_stalled_flooding_and_malformed_clients_hold_nobody_up(gateways):
    with zmq.Context() as context, ExitStack() as stack:
        stalled, flooding, malformed = (stack.enter_context(context.socket(zmq.DEALER)) for _ in range(3))
        for socket in stalled, flooding, malformed:
            socket.linger, socket.rcvtimeo = 0, 30_000
            socket.connect(gateways.remote)
        for socket, count in (stalled, 1), (flooding, 40):
            socket.send(msgpack.packb({"cmd": "open"}))
            for _ in range(count):
                socket.send(msgpack.packb({"cmd": "audio", "pcm": pcm(AUDIO)}))
        for frames in [b""], [b"\xc1"], [b"\x91" * 5000], [b"a", b"b"], [msgpack.packb({"cmd": "open", "rate": 1})]:
            malformed.send_multipart(frames)
            assert msgpack.unpackb(malformed.recv_multipart()[1])["error"]
        with RemoteStream(gateways.remote) as stream:
            events = []
            for block in np.array_split(np.concatenate([SAYS_SECOND, quiet(1)]), 200):
                events += stream.feed(pcm(block))
                time.sleep(0.02)
            events += stream.close()
        assert said(of(Final, events)) == [SECOND]
        assert of(Partial, events)
        assert "beyond what has been heard" in until(lambda: msgpack.unpackb(flooding.recv_multipart()[1]).get("error"))


def test_the_node_subscriber_gets_the_words(gateways, tmp_path):
    needs("node", "npm")
    subprocess.run(["cp", "-r", f"{ROOT}/tools/node/.", tmp_path], check=True)
    subprocess.run(["npm", "install", "--no-audit", "--no-fund"], cwd=tmp_path, check=True, capture_output=True)
    command, lines = ["node", "subscriber.mjs", gateways.status["pub"]], []
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as node:
        threading.Thread(target=lambda: lines.append(node.stdout.readline()), daemon=True).start()
        try:
            until(lambda: heard(gateways.local, speech("enter"), name="node", publish=True) and lines)
        finally:
            node.kill()
    assert lines[0].lower().strip(".!\n") == "enter"


def test_only_listed_keys_are_admitted(runtime, tmp_path, monkeypatch):
    monkeypatch.setattr(remote, "SILENCE_SECONDS", 1.0)
    flags = "--model", "sphinx", "--no-microphone", "--secure"
    assert "streamasr keys" in streamasr("serve", *flags, "--streams", "tcp://127.0.0.1:*").stderr
    subprocess.run([*STREAMASR, "keys", "kitchen", "thief"], cwd=tmp_path, check=True)
    assert (tmp_path / "kitchen.key").stat().st_mode & 0o777 == 0o600
    with ServingDaemon(runtime, *flags) as daemon:
        assert streamasr("keys", "--revoke", "thief").returncode == 0
        assert "computer" in heard(daemon.remote, key=str(tmp_path / "kitchen.key"))[1].text
        for key in "", str(tmp_path / "thief.key"):
            with pytest.raises(StreamasrError, match="no daemon answers"):
                heard(daemon.remote, key=key)


def test_without_ipc_the_default_ports_take_the_users_own_key(runtime, monkeypatch, free_ports):
    monkeypatch.setattr(addresses, "HAS_IPC", False)
    for name, port in zip(addresses.LOOPBACK_ENDPOINTS, free_ports(3), strict=True):
        monkeypatch.setitem(addresses.LOOPBACK_ENDPOINTS, name, f"tcp://127.0.0.1:{port}")
    with Daemon(lambda: Settings(model="sphinx", microphone=False)) as daemon:
        server = threading.Thread(target=daemon.serve)
        server.start()
        try:
            assert Client().command("status")["ok"]
            with pytest.raises(StreamasrError, match="no daemon answers"):
                Client(control=daemon.endpoints["control"].replace("127.0.0.1", "localhost"), timeout=1).command(
                    "status"
                )
        finally:
            daemon.listener.stop()
            server.join()
    assert (runtime / "streamasr/keys/local.key").stat().st_mode & 0o777 == 0o600


def test_behind_nginx_a_dead_daemon_takes_only_its_own_streams(runtime, free_ports, monkeypatch):
    needs("nginx")
    monkeypatch.setattr(remote, "SILENCE_SECONDS", 2.0)
    with ExitStack() as stack:
        daemons = [
            stack.enter_context(ServingDaemon(runtime / name, "--model", "sphinx", "--no-microphone")) for name in "ab"
        ]
        config, (front, *others) = (ROOT / "config/nginx.conf").read_text(), free_ports(3)
        for number, daemon in enumerate(daemons, 1):
            for port, address in (5560, daemon.remote[6:]), (2700, daemon.web), (10300, daemon.status["wyoming"]):
                config = config.replace(f"127.0.0.1:{port + number} ", f"{address} ")
        for port, free in zip((5557, 2700, 10300), (front, *others), strict=True):
            config = config.replace(f":{port};", f":{free};")
        (runtime / "nginx.conf").write_text(config)
        own = f"daemon off; master_process off; pid {runtime}/pid;"
        nginx = stack.enter_context(
            subprocess.Popen(["nginx", "-c", runtime / "nginx.conf", "-e", "stderr", "-g", own])
        )
        stack.callback(nginx.kill)
        streams, results = [stack.enter_context(RemoteStream(f"tcp://127.0.0.1:{front}")) for _ in range(2)], []
        daemons[0].process.kill()
        for stream in streams:
            with suppress(StreamasrError):
                results.append(of(Final, stream.feed(pcm(AUDIO)) + stream.close()))
        results += [heard(f"tcp://127.0.0.1:{front}") for _ in range(2)]
        assert ["computer" in finals[1].text for finals in results] == [True] * 3
