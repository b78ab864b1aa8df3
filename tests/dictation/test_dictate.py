"""From the virtual microphone to a real window."""

import re
import signal
import subprocess
import time

import pytest

from streamasr.protocol import Final, Partial
from tests.support import STREAMASR, encode, of, said, speech, streamasr, until

LETTER = "The invoice comes to $25 and is due on March 3rd. Where did you put the keys? "


@pytest.fixture
def dictate(spawn):
    def start(*flags):
        dictation = spawn(*STREAMASR, "dictate", *flags, stderr=subprocess.PIPE, text=True)
        assert any(line.startswith("streamasr: ready") for line in dictation.stderr)
        return dictation

    return start


def test_speech_arrives_as_formatted_text(terminal, sound, serve, tmp_path):
    window = terminal()
    dictation = serve(command="dictate").reaches("listening")
    sound.play(encode(tmp_path / "a.wav", speech("invoice", "question", "light", "scratch", pause=1.2)))
    until(lambda: len(said(dictation.finals)) == 4)
    window.shows(LETTER)
    dictation.process.terminate()
    assert dictation.ends() == 0


def test_live_typing_on_a_running_daemon_and_sleep(xterm, serve, dictate):
    window, daemon = xterm(), serve("--input", "-").reaches("listening")
    dictate("--live", "--no-own-daemon")
    daemon.hears(speech("yes"))
    window.shows("Yes. ")
    daemon.hears(speech("sleep"))
    daemon.reaches("asleep")
    before = len(daemon.events)
    daemon.hears(speech("question", "wake"))
    daemon.reaches("listening")
    assert not of(Partial | Final, daemon.events[before:])
    daemon.hears(speech("commands"))
    until(lambda: window.text.endswith("period ended. "))
    assert re.fullmatch(r"Yes\. Hello,? John\?\nThe [Tt]rial period ended\. ", window.text)


def test_push_to_talk_has_no_endpoint_while_held(xterm, sound, serve, tmp_path):
    window = xterm()
    dictation = serve("--hotkey", "f9", "--push-to-talk", command="dictate").reaches("paused")
    subprocess.run(["xdotool", "keydown", "F9"], check=True)
    dictation.reaches("listening")
    sound.play(encode(tmp_path / "a.wav", speech("question", "light", pause=1.5)))
    assert not dictation.finals
    subprocess.run(["xdotool", "keyup", "F9"], check=True)
    (final,) = until(lambda: dictation.finals)
    assert final.words[0].word == "where"
    assert final.words[-1].word == "light"
    window.shows(f"{final.text} ")


def test_its_options_apply_to_a_running_daemon_for_as_long_as_it_lives(xterm, serve, dictate):
    window, daemon = xterm(), serve("--input", "-").reaches("listening")
    dictation = dictate("--wake", "hey jarvis", "--awake", "0", "--paused")
    daemon.reaches("paused")
    daemon.client.command("resume")
    daemon.hears(speech("question", "jarvis"))
    window.shows("Turn on the kitchen light. ")
    dictation.kill()
    until(lambda: daemon.hears(speech("question")) or time.sleep(1) or len(said(daemon.finals)) > 1)


def test_it_says_when_it_is_ready_and_how_to_begin(xterm, serve):
    xterm()
    command = [*STREAMASR, "dictate", "--no-own-daemon", "--hotkey", "f9", "--push-to-talk"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as dictation:
        try:
            assert dictation.stderr.readline() == "streamasr: waiting for a daemon\n"
            daemon = serve("--input", "-")
            assert dictation.stderr.readline().startswith("streamasr: ready. Click in a window, hold f9 and speak.")
            assert daemon.client.command("status")["state"] == "paused"
        finally:
            dictation.kill()


@pytest.mark.parametrize(("flag", "cause"), [("--hotwords=missing", "cannot read"), ("--model=sphinx", "restart")])
def test_options_that_a_running_daemon_cannot_take_are_refused(xterm, serve, flag, cause):
    xterm()
    serve("--input", "-").reaches("listening")
    result = streamasr("dictate", flag)
    assert result.returncode == 1
    assert cause in result.stderr


@pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGHUP])
def test_its_sleep_and_settings_end_with_it(xterm, serve, dictate, end):
    xterm()
    daemon = serve("--input", "-").reaches("listening")
    dictation = dictate("--live")
    daemon.hears(speech("sleep"))
    daemon.reaches("asleep")
    dictation.send_signal(end)
    daemon.reaches("listening")
    daemon.hears(speech("light"))
    until(lambda: "light" in daemon.finals[-1].text)
    assert [bool(final.alternatives) for final in daemon.finals[-2:]] == [True, False]
