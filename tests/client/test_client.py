import asyncio
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing

import msgspec
import numpy as np
import pytest
import zmq

from streamasr.client import Client, Disconnected, Missed
from streamasr.client.aio import AsyncClient
from streamasr.client.follower import Follower
from streamasr.client.remote import RemoteStream
from streamasr.daemon.sockets import bound
from streamasr.errors import StreamasrError
from streamasr.protocol import Final, History, Progress, Sequencer, Status, pack
from tests.support import AUDIO, FIRST, SAYS_SECOND, SECOND, of, quiet, said, until


@pytest.mark.parametrize("seed", range(20))
def test_each_final_is_delivered_once_in_order_or_counted_as_missed(seed):
    rng, sequencer, follower = np.random.default_rng(seed), Sequencer(), Follower(["final"], replay=True)
    heartbeat = Status("listening", 0, 0, 0, 0, 0)
    sent = [Final(n, "endpoint", 0, 0) if rng.random() < 0.7 else heartbeat for n in range(60)]
    sent = list(map(sequencer.stamp, [*sent, heartbeat]))
    delivered = []
    for index, event in enumerate(sent):
        if rng.random() < 0.4 or event is sent[-1]:
            answer = None
            if request := follower.missing(event):
                kept = [final for final in of(Final, sent[: index + 3])[-5:] if final.seq > request["since"]]
                answer = msgspec.to_builtins(History(sequencer.run, kept, False))
            delivered += follower.deliver(event, answer)
    seq = 0
    for event in delivered:
        seq += event.count if isinstance(event, Missed) else 1
        assert isinstance(event, Missed) or event.seq == seq
    assert seq == len(of(Final, sent))


def test_late_clients_catch_up_and_follow_a_restarted_daemon(serve):
    daemon = serve("--input", "-").reaches("listening")
    daemon.hears(AUDIO, quiet(1))
    until(lambda: len(daemon.finals) == 2)

    async def first_two():
        assert (await AsyncClient().command("status"))["finals"] == 2
        async with aclosing(AsyncClient().events("final", replay=True)) as events:
            return [await anext(events), await anext(events)]

    events = Client().events("final", replay=True)
    assert [next(events), next(events)] == asyncio.run(first_two()) == daemon.finals
    assert said(daemon.finals) == [FIRST, SECOND]
    daemon.process.kill()
    assert isinstance(next(events), Disconnected)
    serve("--input", "-").hears(SAYS_SECOND, quiet(1))
    assert said([next(events)]) == [SECOND]


@pytest.mark.timeout(20)
@pytest.mark.parametrize(
    "first",
    [lambda pub: next(Client(pub).events()), lambda pub: asyncio.run(anext(AsyncClient(pub).events()))],
    ids=["blocking", "asyncio"],
)
def test_a_subscriber_leaves_a_connection_that_died_without_closing(first):
    """That is what a host leaves behind when it loses power."""
    with ThreadPoolExecutor() as pool, socket.create_server(("127.0.0.1", 0)) as host:
        endpoint = f"tcp://127.0.0.1:{host.getsockname()[1]}"
        event = pool.submit(first, endpoint)
        with host.accept()[0] as dead:
            host.close()
            with bound(zmq.XPUB, endpoint) as successor:
                returned = successor.poll(5000)
                dead.close()
                successor.recv()
                successor.send_multipart([b"status", pack(Status("listening", 0, 0, 0, 0, 0))])
                assert event.result().state == "listening"
    assert returned


@pytest.mark.timeout(20)
@pytest.mark.parametrize(
    ("module", "command"),
    [("blocking", lambda: Client().command("status")), ("aio", lambda: asyncio.run(AsyncClient().command("status")))],
    ids=["blocking", "asyncio"],
)
def test_a_command_does_not_wait_for_ever_on_a_daemon_that_goes_as_it_is_sent(module, command, monkeypatch):
    with bound(zmq.REP, Client().control) as daemon:
        monkeypatch.setattr(f"streamasr.client.{module}.pack", lambda _: daemon.close() or time.sleep(0.2) or b"")
        with pytest.raises(StreamasrError, match="no daemon answers"):
            command()


@pytest.mark.timeout(20)
def test_a_stream_fed_in_small_pieces_notices_a_dead_daemon(runtime, monkeypatch):
    monkeypatch.setattr("streamasr.client.remote.SILENCE_SECONDS", 1.0)

    def open_and_die():
        with bound(zmq.ROUTER, f"ipc://{runtime}/streams") as daemon:
            daemon.send_multipart([daemon.recv_multipart()[0], b"progress", pack(Progress(0.0))])

    with ThreadPoolExecutor() as pool:
        pool.submit(open_and_die)
        with RemoteStream(f"ipc://{runtime}/streams") as stream, pytest.raises(StreamasrError, match="no daemon"):
            while True:
                stream.feed(bytes(160))
