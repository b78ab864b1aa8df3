"""Sleep, cancel and leases, on a real daemon."""

import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from streamasr.audio.ring import Lost, Ring
from streamasr.client import Lease
from streamasr.client.remote import RemoteStream
from streamasr.daemon import relay
from streamasr.errors import StreamasrError
from streamasr.protocol import Final, Gap, Speech
from streamasr.recognition.listener import Listener
from streamasr.settings import Settings
from streamasr.units import RATE
from tests.support import FIRST, SAYS_FIRST, SAYS_SECOND, SECOND, encode, of, quiet, said, speech, until

HOLDER = """
import sys, time
from streamasr.client import Client, Lease
lease = Lease(Client())
lease.command("reload", settings={"grammar": sys.argv[1]})
lease.command("hold")
lease.command("sleep", until="wake up")
time.sleep(600)
"""


def heard(daemon, *parts):
    """Return once the daemon has taken in all of this audio."""
    with RemoteStream("local", microphone=True, partials=False, grammar="stop") as clock:
        clock.poll()
        wanted = clock._progress.heard + sum(map(len, parts)) / RATE - 0.1
        daemon.hears(*parts)
        until(lambda: clock.poll(0.1) is None or clock._progress.heard > wanted)


@pytest.fixture
def daemon(serve):
    return serve("--input", "-", "--streams", "local").reaches("listening")


def test_nothing_said_after_sleep_reaches_a_subscriber_a_tap_or_history(daemon):
    with RemoteStream("local", microphone=True, name="tap", publish=True) as tap:
        heard(daemon, SAYS_FIRST)
        assert daemon.client.command("sleep", until="wake up")["state"] == "asleep"
        daemon.hears(SAYS_SECOND, quiet(1), speech("question", "wake"))
        daemon.reaches("listening")
        heard(daemon, speech("light", pause=0))
        tapped = tap.close()
    daemon.client.command("flush")
    assert said(of(Final, tapped)) == [FIRST, "turn on the kitchen light"]
    for stream in "mic", "tap":
        finals = daemon.client.command("history", stream=stream)["finals"]
        assert [final["words"][0]["word"] for final in finals if final["words"]] == ["these", "turn"]


def test_cancel_overtakes_the_final_of_a_pause(daemon):
    for wait in 0, 0.3:
        count = len(daemon.finals)
        daemon.hears(SAYS_FIRST)
        until(lambda count=count: len(of(Speech, daemon.events)) > 2 * count)
        daemon.hears(SAYS_SECOND, SAYS_FIRST, SAYS_SECOND, SAYS_FIRST, SAYS_SECOND)
        daemon.client.command("pause")
        time.sleep(wait)
        daemon.client.command("cancel")
        assert [(final.reason, final.text) for final in until(lambda count=count: daemon.finals[count:])] == [
            ("cancelled", "")
        ]
        daemon.client.command("resume")
    daemon.hears(quiet(1), SAYS_SECOND, quiet(1))
    assert until(lambda: said(daemon.finals)) == [SECOND]


@pytest.mark.parametrize("model", ["parakeet", "sphinx"])
def test_it_wakes_under_a_grammar_that_lacks_the_phrase(serve, tmp_path, model):
    (tmp_path / "commands").write_text("turn on the kitchen light")
    daemon = serve("--input", "-", "--model", model, "--grammar", tmp_path / "commands").reaches("listening")
    daemon.client.command("sleep", until="wake up")
    daemon.hears(speech("light", "question", "wake", "light"))
    assert until(lambda: daemon.finals)[0].start > 5
    assert said(daemon.finals) == ["turn on the kitchen light"]


def test_no_command_ends_the_daemon_by_failing(daemon, runtime):
    for settings, cause in [
        ({"hotwords": "a\0b"}, "NUL"),
        ({"lattices": "/proc/none"}, "cannot make"),
        ({"lm": "x" * 5000}, "too long"),
        ({"replacements": {"": ""}}, "nothing to say"),
    ]:
        with pytest.raises(StreamasrError, match=cause):
            daemon.client.command("reload", settings=settings)
    (runtime / "streamasr/config.toml").write_text('hotwords = "~names.txt"')
    with pytest.raises(StreamasrError, match=r"cannot read .*~names\.txt"):
        daemon.client.command("reload")
    with pytest.raises(StreamasrError, match="cannot write"):
        daemon.client.command("sleep", until="醒来")
    (runtime / "streamasr/~names.txt").write_text("Subscribe")
    daemon.client.command("reload")
    daemon.hears(SAYS_SECOND, quiet(1))
    assert "Subscribe" in until(lambda: daemon.finals)[0].text


def test_what_a_killed_program_leased_is_put_back(daemon, tmp_path):
    (grammar := tmp_path / "commands").write_text("stop")
    daemon.client.command("pause")
    with subprocess.Popen([sys.executable, "-c", HOLDER, grammar]) as holder:
        daemon.reaches("asleep")
        holder.send_signal(signal.SIGKILL)
    daemon.reaches("paused")
    assert daemon.client.command("toggle")["state"] == "listening"
    daemon.hears(SAYS_FIRST, quiet(1))
    assert said(until(lambda: daemon.finals)) == [FIRST]


def test_a_plain_command_outlasts_a_lease(daemon):
    with Lease(daemon.client) as lease:
        lease.command("pause")
        lease.command("reload", settings={"numbers": False})
        daemon.client.command("pause")
        daemon.client.command("reload", settings={"capitals": False})
    time.sleep(1.2)
    assert daemon.client.command("status")["state"] == "paused"
    daemon.client.command("resume")
    daemon.hears(speech("invoice"))
    assert until(lambda: daemon.finals)[0].text.startswith("the invoice comes to $25")
    with pytest.raises(StreamasrError, match="nobody subscribes"):
        daemon.client.command("pause", lease="nobody's")


def test_a_lease_that_ends_leaves_anothers_pause_alone(daemon):
    with Lease(daemon.client) as first:
        first.command("pause")
        with Lease(daemon.client) as second:
            second.command("pause")
        time.sleep(1.2)
        assert daemon.client.command("status")["state"] == "paused"
    daemon.reaches("listening")


def test_a_pause_finishes_its_utterance_though_the_next_hold_is_quick(daemon):
    daemon.client.command("hold")
    heard(daemon, SAYS_FIRST)
    daemon.client.command("pause")
    daemon.client.command("hold")
    assert said(until(lambda: daemon.finals)) == [FIRST]


def test_a_lease_follows_a_restarted_daemon(serve):
    daemon = serve("--input", "-", "--model", "sphinx").reaches("listening")
    with Lease(daemon.client) as lease:
        lease.command("stop")
        daemon.ends()
        daemon = serve("--input", "-", "--model", "sphinx").reaches("listening")
        assert lease.command("pause")["state"] == "paused"
    daemon.reaches("paused").reaches("listening")


def test_audio_lost_on_the_way_to_a_remote_daemon_is_a_gap_and_later_words_keep_their_times(daemon, monkeypatch):
    class Lossy:
        name, origin, stalled, ended = "lossy", 0.0, False, True

        def open(self):
            self.ring = Ring(RATE, 1, 0)
            self.ring.write(quiet(1)[:, None])
            self.ring.mark(Lost(5.0, "overflow"))
            self.ring.write(SAYS_FIRST[:, None])
            return self.ring

        def close(self):
            self.ring.close()

    monkeypatch.setattr(relay, "choose_source", lambda _: Lossy())
    events = []
    with relay.Relay(Settings(), "local", events.append, False, None) as listener:
        listener.wait(60)
    assert [(gap.start, gap.end) for gap in of(Gap, events)] == [(1, 6)]
    assert of(Final, events)[0].start == pytest.approx(6, abs=0.15)


def test_a_callback_may_command_its_own_listener(tmp_path):
    def emit(event):
        if isinstance(event, Final):
            finals.append(event)
            listener.sleep("wake up")

    # A command takes effect after the audio that has been captured, so the pause must outlast a slow start.
    talk = encode(tmp_path / "talk.wav", np.concatenate([SAYS_FIRST, quiet(8), SAYS_SECOND]))
    finals, listener = [], Listener(Settings(model="sphinx", input=str(talk)), emit)
    with listener:
        assert listener.wait(30)
    assert len(finals) == 1
