"""Dictates letters, messages and technical notes, and counts the edits that they then need."""

import os
import re
import subprocess
import sys
import tempfile
import time
import tomllib
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from streamasr.audio.playback import to_pcm
from streamasr.client import Client, Lease
from streamasr.dictation.desktops.base import Desktop
from streamasr.dictation.keys import BACKSPACE, ENTER
from streamasr.dictation.link import needs
from streamasr.dictation.session import Session
from streamasr.recognition.recognizer import Recognizer
from streamasr.settings import Settings
from streamasr.units import RATE, samples
from tools.benchmark.files import STREAMASR
from tools.benchmark.session import BLOCK, feed_live
from tools.benchmark.voices import VOICES, say

TEXTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
FLAGS = "--no-cues", "--no-own-words"
SETTINGS = Settings(own_words=False)
PAUSE, TAIL = samples(1000), samples(2000)


def spoken(said, voice):
    """Return the audio, with a pause before each line."""
    lines = [np.pad(say(line, voice), (PAUSE, 0)) for line in said.strip().splitlines()]
    return np.pad(np.concatenate(lines), (0, TAIL))


def shown(keys):
    """Return what a window shows after these keys."""
    text = ""
    for key in keys:
        text = text[:-1] if key in "\b\x7f" else text + key.replace("\r", "\n")
    return text


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **{"stderr": subprocess.DEVNULL} | options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def window(keys):
    """Open an xterm that writes its keys to a file, on a display of its own. Yield the environment that finds it."""
    with running("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", stdout=subprocess.PIPE) as server:
        display = f":{int(server.stdout.readline())}"
        environment = os.environ | {"DISPLAY": display, "WAYLAND_DISPLAY": "", "LC_ALL": "C.UTF-8"}
        with running(
            "xterm", "-T", "letter", "-e", "sh", "-c", 'stty raw -echo; exec cat > "$0"', keys, env=environment
        ):
            focus = "xdotool", "search", "--sync", "--onlyvisible", "--name", "letter", "windowfocus"
            subprocess.run(focus, env=environment, check=True, timeout=60)
            yield environment


def speak_to(dictate, audio):
    """Once it is ready, write each block as its last sample would be spoken."""
    messages = b""
    while b"streamasr: ready" not in messages:
        line = dictate.stderr.readline()
        assert line, messages
        messages += line
    pcm, origin = to_pcm(audio), time.monotonic()
    for at in range(0, audio.size, BLOCK):
        time.sleep(max(0, origin + (at + BLOCK) / RATE - time.monotonic()))
        dictate.stdin.write(pcm[2 * at : 2 * (at + BLOCK)])
    sys.stderr.buffer.write(dictate.communicate(timeout=120)[1])  # It says why anything was not typed.


def typed_in_window(flags, audio):
    with tempfile.TemporaryDirectory() as folder, window(keys := Path(folder, "keys")) as environment:
        sockets = "--pub", f"ipc://{folder}/pub", "--control", f"ipc://{folder}/control"
        command = *STREAMASR, "dictate", "--input", "-", *sockets, *FLAGS, *flags
        pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
        with running(*command, env=environment | {"XDG_CONFIG_HOME": folder}, **pipes) as dictate:
            speak_to(dictate, audio)
        time.sleep(0.5)  # The last keys are on their way to the file.
        return shown(keys.read_bytes().decode())


class Keys(Desktop):
    """A desktop that only remembers its keys."""

    keys = ""

    def type(self, text):
        self.keys += text

    def press(self, chord, times=1):
        self.keys += {BACKSPACE: "\b", ENTER: "\n"}.get(chord, "") * times

    def read_clipboard(self):
        return None

    def write_clipboard(self, clip):
        raise NotImplementedError


@cache
def recognizer():
    return Recognizer(SETTINGS.updated(needs(SETTINGS)))


def typed_in_process(audio):
    """The same recognizer and session, with no window, daemon or waiting."""
    desktop = Keys()
    with (
        tempfile.TemporaryDirectory() as folder,
        Lease(Client(f"ipc://{folder}/pub", f"ipc://{folder}/control")) as lease,
    ):
        session = Session(SETTINGS, desktop, lease, notify=lambda _: None)
        for event in feed_live(recognizer().stream(), audio, partials=False):
            session.handle(event)
    return shown(desktop.keys)


def pieces(text):
    """Words, with their case and marks, and line breaks."""
    return re.findall(r"\S+|\n", text)


def differences(wanted, typed):
    wanted, typed = pieces(wanted), pieces(typed)
    for edit in Levenshtein.opcodes(wanted, typed):
        if edit.tag != "equal":
            was, given = wanted[edit.src_start : edit.src_end], typed[edit.dest_start : edit.dest_end]
            yield f"{' '.join(given)!r} for {' '.join(was)!r}"


def letters(options):
    """Edits in a hundred words. The voices take turns, unless each is to read every text."""
    dictate = typed_in_process if options.quick else partial(typed_in_window, options.flags)
    voices, edits, words = list(VOICES), 0, 0
    for number, text in enumerate(TEXTS[options.texts]):
        for voice in voices if options.all_voices else [voices[number % len(voices)]]:
            typed = dictate(spoken(text["said"], voice))
            needed = Levenshtein.distance(pieces(text["wanted"]), pieces(typed))
            edits, words = edits + needed, words + len(text["wanted"].split())
            yield f"text {number + 1}, {voice}: {needed} edits: {'; '.join(differences(text['wanted'], typed))}"
    yield f"{options.texts}: {100 * edits / words:.1f} edits in a hundred words ({edits} in {words})"
