"""From the virtual microphone to a real window."""

import re
import subprocess

from streamasr.protocol import Final, Partial
from tests.support import STREAMASR, encode, of, said, speech, until

LETTER = "The invoice comes to $25 and is due on March 3rd. Where did you put the keys? "


def test_speech_arrives_as_formatted_text(terminal, sound, serve, tmp_path):
    window = terminal()
    dictation = serve(command="dictate").reaches("listening")
    sound.play(encode(tmp_path / "a.wav", speech("invoice", "question", "light", "scratch", pause=1.2)))
    until(lambda: len(said(dictation.finals)) == 4)
    window.shows(LETTER)
    dictation.process.terminate()
    assert dictation.ends() == 0


def test_live_typing_on_a_running_daemon_and_sleep(xterm, serve, spawn):
    window, daemon = xterm(), serve("--input", "-").reaches("listening")
    spawn(*STREAMASR, "dictate", "--live", "--no-own-daemon")

    def typing_has_begun():
        heard = len(daemon.finals)
        daemon.hears(speech("yes"))
        until(lambda: len(daemon.finals) > heard)
        return window.text

    until(typing_has_begun)
    daemon.hears(speech("sleep"))
    daemon.reaches("asleep")
    before, typed = len(daemon.events), window.text
    daemon.hears(speech("question", "wake"))
    daemon.reaches("listening")
    assert not of(Partial | Final, daemon.events[before:])
    daemon.hears(speech("commands"))
    until(lambda: window.text.endswith("John?\nThe trial period ended. "))
    assert re.fullmatch(r"\w+,? John\?\nThe trial period ended\. ", window.text.removeprefix(typed))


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
