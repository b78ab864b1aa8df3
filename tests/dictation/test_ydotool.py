"""Each ydotool here is behind a script that notes its arguments, and lets no key through."""

import shutil
import subprocess

import pytest

from streamasr.dictation.desktops import find_desktop
from streamasr.dictation.keys import parse_chord
from streamasr.doctor import Doctor
from streamasr.errors import StreamasrError
from streamasr.settings import Settings
from tests.support import needs

VERSION_1 = 'echo "<keycode>:<pressed>"'


def test_the_ydotool_of_debian_12_is_refused_before_any_key(program, runtime, monkeypatch):
    needs("ydotool")
    if b"recorder" not in subprocess.run(["ydotool", "--help"], capture_output=True).stderr:
        pytest.skip("needs ydotool 0.1")
    monkeypatch.setenv("WAYLAND_DISPLAY", str(runtime / "none"))
    calls = program("ydotool", f'[ "$1" = --help ] && exec {shutil.which("ydotool")} --help')
    with pytest.raises(StreamasrError, match="older than version 1"):
        Doctor(Settings()).typing()
    assert calls.read_text() == "--help\n"


@pytest.mark.parametrize(
    ("layout", "variant", "chord", "code"),
    [("us", "", "ctrl+v", 47), ("fr", "", "ctrl+a", 16), ("us", "dvorak", "ctrl+v", 52), ("ru", "", "ctrl+a", 30)],
)
def test_it_is_probed_with_no_keys_and_presses_the_chord_that_was_named(
    keyboard_with, program, layout, variant, chord, code
):
    keyboard_with(layout, variant)
    calls = program("ydotool", VERSION_1)
    desktop = find_desktop(Settings())
    assert calls.read_text().splitlines() == ["--help", "key"]
    desktop.press(parse_chord(chord))
    assert calls.read_text().splitlines()[2:] == [f"key 29:1 {code}:1 {code}:0 29:0"]


def test_a_chord_is_not_guessed_where_the_layout_in_use_is_unknown(keyboard_with, program):
    keyboard_with("us,fr")
    calls = program("ydotool", VERSION_1)
    desktop = find_desktop(Settings())
    with pytest.raises(StreamasrError, match="layouts differ"):
        desktop.press(parse_chord("ctrl+a"))
    desktop.press(parse_chord("ctrl+c"))
    assert calls.read_text().splitlines()[2:] == ["key 29:1 46:1 46:0 29:0"]
