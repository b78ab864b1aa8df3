"""A daemon among crowds, with a source that gives nothing, and with threads that die."""

import signal
import time
from contextlib import ExitStack

import pytest
import zmq

from streamasr.audio.files import SAMPLE
from streamasr.client.remote import RemoteStream
from streamasr.daemon.gateways.zeromq import Router
from streamasr.daemon.server import Daemon
from streamasr.errors import StreamasrError
from streamasr.recognition.listener import Listener
from streamasr.recognition.stream import Stream
from streamasr.settings import Settings
from tests.support import AUDIO, FIRST, SAYS_FIRST, SECOND, fed, pcm, quiet, said, until
from tools.endurance.streams import measure


def broken(*_, **__):
    raise ZeroDivisionError("a fault of ours")


def test_stalled_and_vanishing_subscribers_cost_the_others_nothing(serve, runtime):
    daemon = serve("--input", "-").reaches("listening")
    with zmq.Context() as context, ExitStack() as stack:
        crowd = [stack.enter_context(context.socket(zmq.SUB)) for _ in range(200)]
        for socket in crowd:
            socket.rcvhwm, socket.linger = 1, 0
            socket.subscribe("")
            socket.connect(f"ipc://{runtime}/streamasr/pub")
        daemon.hears(AUDIO[:30_000])
        for socket in crowd[::2]:
            socket.close()
        daemon.hears(AUDIO[30_000:], quiet(1))
        until(lambda: said(daemon.finals) == [FIRST, SECOND])


def test_a_source_that_delivers_nothing_does_not_hold_up_the_exit(serve):
    daemon = serve("--input", "-", "--model", "sphinx", "--websocket", "127.0.0.1:0").reaches("listening")
    daemon.process.send_signal(signal.SIGTERM)
    assert daemon.ends() == 0


def test_a_killed_daemon_leaves_nothing_in_the_way_of_the_next(serve):
    for delay in 0.3, 0.7, None:
        daemon = serve("--input", "-", "--model", "sphinx", "--streams", "local")
        time.sleep(delay) if delay else daemon.reaches("listening")
        daemon.process.kill()
        daemon.process.wait()
    assert serve("--input", "-", "--model", "sphinx", "--streams", "local").reaches("listening").client.command("stop")


def test_silence_after_speech_runs_no_model(new_stream, monkeypatch):
    stream = new_stream(live=True)
    assert said(event for event in fed(stream, SAYS_FIRST, quiet(1)) if event.topic == "final") == [FIRST]
    monkeypatch.setattr(stream.setup.model.conformer, "encode", broken)
    assert all(event.topic == "turn" and not event.active for event in fed(stream, quiet(20)))


def test_a_dead_recognition_thread_stops_the_listener_with_its_error(monkeypatch):
    monkeypatch.setattr(Stream, "feed", broken)
    events = []
    with (
        pytest.raises(ZeroDivisionError),
        Listener(Settings(model="sphinx", input=str(SAMPLE)), events.append) as listener,
    ):
        assert listener.wait(60)
    assert events[-1].state == "stopped"


def test_a_dead_stream_tells_its_client_and_a_dead_gateway_stops_the_daemon(monkeypatch):
    monkeypatch.setattr(Stream, "feed", broken)
    settings = Settings(model="sphinx", microphone=False, streams="local")
    with pytest.raises(ZeroDivisionError), Daemon(lambda: settings) as daemon:
        with pytest.raises(StreamasrError, match="a fault of ours"), RemoteStream() as stream:
            stream.feed(pcm(AUDIO))
            stream.close()
        monkeypatch.setattr(Router, "_receive", broken)
        assert daemon.listener.wait(60)


def test_a_request_with_no_envelope_does_not_hold_up_the_exit(serve):
    daemon = serve("--input", "-", "--model", "sphinx").reaches("listening")
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.connect(daemon.client.control)
        socket.send(b"status")
        time.sleep(0.5)
    daemon.process.send_signal(signal.SIGTERM)
    assert daemon.process.wait(10) == 0


def test_closed_streams_give_their_memory_back(recognizer):
    memory = measure(count=90, early=30)
    assert memory.heard == memory.finished
    assert memory.late < memory.early + 30  # A stream that stayed alive would hold some 4 MB.
