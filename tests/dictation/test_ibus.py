"""A real ibus-daemon, and a client of it that stands for a text field."""

import subprocess
import threading
import time

import pytest
from jeepney import DBusAddress

from streamasr.dictation.desktops import emulated
from streamasr.dictation.desktops.base import Keyboard
from streamasr.dictation.desktops.ibus import CONTEXT, IBUS
from streamasr.dictation.keys import BACKSPACE
from streamasr.dictation.typist import Typist
from streamasr.errors import StreamasrError
from streamasr.system.dbus import Bus
from tests.support import needs, until

CONTROL_L, BACKSPACE_KEYSYM = 0xFFE3, 0xFF08
CONTROL_MASK, RELEASE_MASK, FOCUS_AND_PREEDIT = 4, 1 << 30, 9


class Keys(Keyboard):
    name = "keys"

    def __init__(self):
        self.events = []

    def send(self, events):
        self.events += events


class Field:
    def __init__(self, address):
        self.bus, self.texts = Bus(address), []
        (path,) = self.bus.call(IBUS, "CreateInputContext", "s", "field")
        self._context = DBusAddress(path, IBUS.bus_name, CONTEXT)
        self.bus.listen(lambda signal: self.texts.append(signal.body[0][1][2]), path=path, member="CommitText")
        self.call("SetCapabilities", "u", FOCUS_AND_PREEDIT)
        self.call("FocusIn")
        self.bus.call(IBUS, "SetGlobalEngine", "s", "xkb:us::eng")

    def call(self, *arguments):
        return self.bus.call(self._context, *arguments)

    @property
    def engine(self):
        return self.bus.get(IBUS, "GlobalEngine")[1][2]


@pytest.fixture
def start_ibus(spawn, runtime, monkeypatch):
    needs("ibus-daemon")
    monkeypatch.setenv("WAYLAND_DISPLAY", str(runtime / "none"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(runtime))
    monkeypatch.setenv("GSETTINGS_BACKEND", "memory")
    monkeypatch.setenv("IBUS_ADDRESS_FILE", str(runtime / "ibus-address"))

    def address():
        return subprocess.run(["ibus", "address"], capture_output=True, text=True).stdout.strip()

    def start():
        alone = [f"--{part}=disable" for part in ("panel", "config", "emoji-extension")]
        daemon = spawn("ibus-daemon", *alone, f"--address=unix:tmpdir={runtime}")
        until(lambda: ":" in address())
        return daemon, Field(address())

    return start


def opened():
    desktop = emulated.Emulated(keys := Keys())
    desktop.open()
    return desktop, keys


def test_any_text_arrives_with_no_keys_and_the_users_engine_comes_back(start_ibus):
    (_, field), (desktop, keys) = start_ibus(), opened()
    texts = ["Zoë said «Привет»", " 日本語 😀 %s \\ '"]
    for text in texts:
        desktop.prepare(text)
        desktop.type(text)
        field.call("SetCursorLocation", "iiii", len(text), 0, 0, 10)
    until(lambda: field.texts == texts and field.engine == "xkb:us::eng", 5)
    assert not keys.events


def test_a_window_with_no_field_gets_nothing_through_ibus(start_ibus):
    (_, field), (desktop, _) = start_ibus(), opened()
    field.call("FocusOut")
    with pytest.raises(StreamasrError, match="keyboard layout"):
        desktop.type("Zoë")
    assert not field.texts


def test_text_stays_out_of_a_field_that_took_the_focus(start_ibus):
    (_, field), (desktop, _) = start_ibus(), opened()
    typist = Typist(desktop, None)
    typist.show("Here. ")
    for method in "FocusOut", "FocusIn":  # Under GNOME, all windows share one context.
        field.call(method)
    with pytest.raises(StreamasrError, match="focus"):
        typist.show("Here. There. ")
    assert field.texts == ["Here. "]


def test_ibus_is_found_when_it_starts_late_or_again(start_ibus):
    desktop, _ = opened()
    for text in "late", "again":
        daemon, field = start_ibus()
        desktop.type(text)
        until(lambda field=field, text=text: field.texts == [text], 5)
        daemon.terminate()
        daemon.wait()


def test_a_modifier_is_held_until_it_rises_or_the_field_is_left(start_ibus):
    (_, field), (desktop, _) = start_ibus(), opened()
    for end in ("ProcessKeyEvent", "uuu", CONTROL_L, 29, CONTROL_MASK | RELEASE_MASK), ("FocusOut",):
        field.call("ProcessKeyEvent", "uuu", CONTROL_L, 29, 0)
        until(desktop.modifiers_held, 5)
        field.call(*end)
        until(lambda: not desktop.modifiers_held(), 5)


def test_text_waits_for_a_busy_window_to_erase_or_else_the_user_is_told(start_ibus, keyboard_with, monkeypatch, capsys):
    keyboard_with("us")
    (_, field), (desktop, _) = start_ibus(), opened()
    monkeypatch.setattr("streamasr.dictation.desktops.ibus.BUSY_SECONDS", 1)
    monkeypatch.setattr(emulated, "notify", (notices := []).append)
    field.call("SetCursorLocation", "iiii", 20, 0, 0, 10)

    def erase_late():
        for column in 10, 0:
            time.sleep(0.4)
            field.texts.append("\b")
            field.call("ProcessKeyEvent", "uuu", BACKSPACE_KEYSYM, 14, 0)
            field.call("SetCursorLocation", "iiii", column, 0, 0, 10)

    desktop.press(BACKSPACE, 2)
    threading.Thread(target=erase_late).start()
    desktop.type("a")
    until(lambda: len(field.texts) == 3, 5)
    assert (field.texts, notices) == (["\b", "\b", "a"], [])
    desktop.press(BACKSPACE)
    desktop.type("b")
    assert notices == [emulated.BUSY]
    assert emulated.BUSY in capsys.readouterr().err


def test_the_user_is_told_of_a_backspace_that_repeated(start_ibus, keyboard_with, monkeypatch):
    keyboard_with("us")
    (_, field), (desktop, _) = start_ibus(), opened()
    monkeypatch.setattr("streamasr.dictation.desktops.ibus.REST_SECONDS", 0.5)
    monkeypatch.setattr(emulated, "notify", (notices := []).append)
    desktop.press(BACKSPACE)
    for column in 10, 0:
        field.call("ProcessKeyEvent", "uuu", BACKSPACE_KEYSYM, 14, 0)
        field.call("SetCursorLocation", "iiii", column, 0, 0, 10)
    desktop.type("a")
    assert notices == [emulated.BUSY]
