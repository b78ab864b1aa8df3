import asyncio
from contextlib import aclosing

import msgspec
import numpy as np
import pytest

from streamasr.client import Client, Disconnected, Missed
from streamasr.client.aio import AsyncClient
from streamasr.client.follower import Follower
from streamasr.protocol import Final, History, Sequencer, Status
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
