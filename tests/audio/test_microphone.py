"""A real PortAudio device, heard by a daemon in another process."""

import signal
import time

import pytest

from streamasr.audio.files import SAMPLE
from streamasr.audio.microphone import Device, choose_device
from streamasr.errors import StreamasrError
from streamasr.protocol import Gap, Partial, Status
from tests.support import FIRST, SAYS_FIRST, SECOND, encode, of, said, streamasr, until

DEVICES = [Device(0, "USB Mic", 48000, 1, False), Device(3, "USB Mic Pro", 44100, 2, True)]


@pytest.mark.parametrize(("name", "number"), [("", 3), ("usb mic", 0), ("pro", 3), ("3", 3)])
def test_a_device_is_chosen_by_name_part_or_number(name, number):
    assert choose_device(name, DEVICES).number == number


@pytest.mark.parametrize("name", ["usb", "speakers"])
def test_a_name_that_matches_several_or_none_lists_the_inputs(name):
    with pytest.raises(StreamasrError, match=r"0: USB Mic\n  3: USB Mic Pro"):
        choose_device(name, DEVICES)


def test_without_a_microphone_listen_points_to_the_sample(sound):
    sound.kill()
    result = streamasr("listen")
    assert result.returncode == 1
    assert f"--input {SAMPLE}" in result.stderr


def test_speech_from_while_the_model_loads_reaches_a_subscriber(sound, serve):
    daemon = serve()
    until(sound.recorders)
    sound.play(SAMPLE)
    until(lambda: len(said(daemon.finals)) == 2)
    assert said(daemon.finals) == [FIRST, SECOND]
    assert of(Partial, daemon.events)
    assert not of(Gap, daemon.events)
    assert daemon.reaches("no_signal").client.command("status")["device"] == "default"


def test_pause_releases_the_microphone_and_loses_no_word_at_either_edge(sound, serve, tmp_path):
    daemon = serve("--paused").reaches("paused")
    assert sound.recorders() == 0
    time.sleep(1)
    daemon.client.command("resume")
    began = time.time()
    sound.play(encode(tmp_path / "a.wav", SAYS_FIRST))
    assert daemon.client.command("toggle")["state"] == "paused"
    until(lambda: daemon.finals and not sound.recorders())
    assert said(daemon.finals) == [FIRST]
    assert of(Status, daemon.events)[-1].origin + daemon.finals[0].start == pytest.approx(began, abs=0.5)


def test_listening_resumes_after_the_sound_server_restarts(sound, serve):
    daemon = serve().reaches("listening")
    sound.kill()
    daemon.reaches("no_device")
    sound.start()
    (gap,) = until(lambda: of(Gap, daemon.events))
    assert gap.reason == "no_device"
    assert gap.end > gap.start
    sound.play(SAMPLE)
    until(lambda: said(daemon.finals) == [FIRST, SECOND])


def test_a_source_that_is_removed_and_added_back_is_heard_again(sound, serve):
    daemon = serve("--model", "sphinx").reaches("listening")
    sound.unplug()
    daemon.reaches("no_device")
    sound.plug()
    until(lambda: of(Gap, daemon.events))
    sound.play(SAMPLE)
    until(lambda: "computer" in " ".join(said(daemon.finals)))


def test_a_suspended_daemon_reports_the_gap_and_keeps_its_clock(sound, serve):
    daemon = serve().reaches("listening")
    daemon.process.send_signal(signal.SIGSTOP)
    time.sleep(4)
    daemon.process.send_signal(signal.SIGCONT)
    until(lambda: of(Gap, daemon.events))
    began = time.time()
    sound.play(SAMPLE)
    until(lambda: said(daemon.finals) == [FIRST, SECOND])
    assert of(Status, daemon.events)[-1].origin + daemon.finals[0].start == pytest.approx(began + 0.3, abs=0.6)
