"""A real PortAudio device, heard by a daemon in another process."""

import signal
import subprocess
import sys
import time

import pytest

from streamasr.audio.files import SAMPLE
from streamasr.audio.microphone import Device, Microphone, choose_device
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


WINDOWS = [
    Device(0, "Microphone Array (Realtek(R) Au", 44100, 2, True, "MME"),
    Device(1, "Headset (Jabra)", 44100, 1, False, "MME"),
    Device(2, "Microphone Array (Realtek(R) Audio)", 44100, 2, False, "Windows DirectSound"),
    Device(3, "Headset (Jabra)", 44100, 1, False, "Windows DirectSound"),
    Device(4, "Microphone Array (Realtek(R) Audio)", 48000, 2, False, "Windows WASAPI"),
    Device(5, "Headset (Jabra)", 48000, 1, False, "Windows WASAPI"),
]


@pytest.mark.parametrize(
    ("name", "number"),
    [("jabra", 1), ("Headset (Jabra)", 1), ("realtek", 0), ("Microphone Array (Realtek(R) Audio)", 2), ("5", 5)],
)
def test_a_microphone_that_each_host_api_lists_is_one_match(name, number):
    assert choose_device(name, WINDOWS).number == number


def test_two_microphones_are_still_ambiguous_under_several_host_apis():
    with pytest.raises(StreamasrError, match=r"(?s)several inputs.*5: Headset \(Jabra\) \[Windows WASAPI\]"):
        choose_device("ra", WINDOWS)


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


def test_audio_comes_block_by_block_and_outlasts_a_wait_for_the_interpreter(sound):
    script = """
import ctypes, time
from streamasr.audio.microphone import Microphone
microphone = Microphone()
ring, ends = microphone.open(), set()
began = time.time() - ring.end
while time.time() < began + ring.start + 2:
    ends.add(ring.end)
    time.sleep(0.01)
ctypes.PyDLL(None).usleep(300_000)
time.sleep(0.3)
print(len(ends), time.time() - began - ring.end)
microphone.close()
"""
    arrivals, missing = map(float, subprocess.check_output([sys.executable, "-c", script]).split())
    assert arrivals > 60
    assert missing < 0.1


def test_looking_for_a_missing_source_does_not_fill_the_log(sound, serve, capfd):
    daemon = serve("--model", "sphinx").reaches("listening")
    sound.unplug()
    daemon.reaches("no_device")
    time.sleep(1)
    capfd.readouterr()
    time.sleep(2)
    assert capfd.readouterr().err == ""


def test_listening_resumes_after_portaudio_has_failed_to_start(sound, serve, runtime):
    daemon = serve("--model", "sphinx").reaches("listening")
    (runtime / "alsa.conf").write_text("pcm.default {{")
    sound.unplug()
    daemon.reaches("no_device")
    time.sleep(1.5)
    refused = streamasr("devices").stderr
    sound.environment(runtime)
    sound.plug()
    until(lambda: of(Gap, daemon.events), 10)
    assert refused.startswith("streamasr: PortAudio cannot start")


def test_a_device_that_several_host_apis_list_is_found_again_in_its_own(monkeypatch):
    listed = [Device(number, "Mic", 48000, 1, False, api) for number, api in enumerate(["MME", "Windows WASAPI"])]
    monkeypatch.setattr("streamasr.audio.microphone.input_devices", lambda: listed)
    microphone = Microphone("1")
    listed = [device._replace(number=device.number + 5) for device in listed]
    assert microphone._found_again().number == 6
