"""Each ydotool here is behind a script that notes its arguments, and lets no key through."""

import os
import shutil
import subprocess

import pytest

from streamasr.dictation.desktops import find_desktop
from streamasr.dictation.keys import parse_chord
from streamasr.doctor import Doctor
from streamasr.errors import StreamasrError
from streamasr.settings import Settings
from tests.support import needs


@pytest.fixture
def install(runtime, monkeypatch):
    needs("wl-copy")
    monkeypatch.setenv("WAYLAND_DISPLAY", str(runtime / "none"))

    def write(body):
        (runtime / "ydotool").write_text(f'#!/bin/sh\necho "$@" >> {runtime}/calls\n{body}\n')
        (runtime / "ydotool").chmod(0o700)
        monkeypatch.setenv("PATH", f"{runtime}{os.pathsep}{os.environ['PATH']}")
        return runtime / "calls"

    return write


def test_the_ydotool_of_debian_12_is_refused_before_any_key(install):
    needs("ydotool")
    if b"recorder" not in subprocess.run(["ydotool", "--help"], capture_output=True).stderr:
        pytest.skip("needs ydotool 0.1")
    calls = install(f'[ "$1" = --help ] && exec {shutil.which("ydotool")} --help')
    with pytest.raises(StreamasrError, match="older than version 1"):
        Doctor(Settings()).typing()
    assert calls.read_text() == "--help\n"


def test_one_that_takes_codes_is_probed_with_no_keys(install):
    calls = install('echo "<keycode>:<pressed>"')
    desktop = find_desktop(Settings())
    assert calls.read_text().splitlines() == ["--help", "key"]
    desktop.press(parse_chord("ctrl+v"))
    assert calls.read_text().splitlines()[2:] == ["key 29:1 47:1 47:0 29:0"]
