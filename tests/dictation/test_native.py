"""Windows and macOS are simulated here: keys have pynput's names, and the system's libraries are stand-ins."""

import ctypes
import sys
from importlib import import_module
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from streamasr.audio.microphone import Device
from streamasr.dictation.desktops import find_desktop
from streamasr.dictation.keys import parse_chord
from streamasr.dictation.typist import Typist
from streamasr.doctor import Doctor
from streamasr.errors import StreamasrError
from streamasr.settings import Settings
from streamasr.system import macos

VIRTUAL_KEYS = {"ctrl_l": 0x11, "alt_l": 0x12, "alt_gr": 0x12, "cmd": 0x5B}


@pytest.fixture
def pynput(monkeypatch):
    for name in "pynput", "pyperclip":
        monkeypatch.setitem(sys.modules, name, MagicMock())
    sys.modules["pynput"].keyboard.Listener.return_value.canonical = lambda key: key
    native = import_module("streamasr.dictation.desktops.native")
    monkeypatch.setattr(native, "pyperclip", sys.modules["pyperclip"])
    for name in "keyboard", "mouse":
        monkeypatch.setattr(native, name, getattr(sys.modules["pynput"], name))
    return sys.modules["pynput"]


class Windows:
    def __init__(self, pynput, monkeypatch):
        self.down, self.moves = set(), []
        user32 = SimpleNamespace(GetForegroundWindow=lambda: 1, GetAsyncKeyState=self.state)
        monkeypatch.setattr(ctypes, "windll", SimpleNamespace(user32=user32), raising=False)
        settings = Settings()
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", "win32")
            self.desktop = find_desktop(settings)
        self.desktop.on_hotkey(parse_chord("ctrl+alt+d"), self.moves.append)
        self._pressed, self._released = pynput.keyboard.Listener.call_args.args

    def state(self, code):
        return -32768 if code in map(VIRTUAL_KEYS.get, self.down) else 0

    def keys(self, events):
        for sign, name in ((event[0], event[1:]) for event in events.split()):
            (self.down.add if sign == "+" else self.down.discard)(name)
            key = SimpleNamespace(char=name) if len(name) == 1 else SimpleNamespace(name=name)
            (self._pressed if sign == "+" else self._released)(key, False)


def test_typing_and_the_hotkey_outlive_a_release_that_the_lock_screen_took(pynput, monkeypatch):
    windows = Windows(pynput, monkeypatch)
    windows.keys("+cmd +l")
    assert windows.desktop.modifiers_held()
    windows.down.clear()
    Typist(windows.desktop, None).show("Back.")
    pynput.keyboard.Controller().type.assert_called_once_with("Back.")
    windows.keys("+ctrl_l +alt_l +d +d -d -alt_l -ctrl_l")
    assert windows.moves == [True, False]


def test_the_right_alt_is_alt_and_no_keystroke(pynput, monkeypatch):
    windows = Windows(pynput, monkeypatch)
    windows.keys("+ctrl_l +alt_gr +d -d -ctrl_l")
    assert (windows.moves, windows.desktop.touches, windows.desktop.modifiers_held()) == ([True, False], [], True)
    windows.keys("-alt_gr +ctrl_l +d")
    assert (len(windows.moves), len(windows.desktop.touches)) == (2, 1)


@pytest.fixture
def mac(pynput, monkeypatch):
    library = MagicMock(**{"CGEventSourceFlagsState.return_value": 0})
    monkeypatch.setattr(macos, "ctypes", SimpleNamespace(CDLL=lambda _: library))
    monkeypatch.setattr(macos, "c_void_p", MagicMock())
    monkeypatch.setattr(sys, "platform", "darwin")
    return library


def test_a_missing_accessibility_permission_is_named_at_the_start_and_later(mac, pynput):
    mac.AXIsProcessTrusted.return_value = False
    for attempt in Doctor(Settings()).typing, lambda: find_desktop(Settings()):
        with pytest.raises(StreamasrError, match="Accessibility permission"):
            attempt()
    mac.AXIsProcessTrusted.return_value = True
    typist = Typist(find_desktop(Settings()), None)
    typist.show("One.")
    mac.AXIsProcessTrusted.return_value = False
    with pytest.raises(StreamasrError, match="Accessibility permission"):
        typist.show("One. Two.")
    pynput.keyboard.Controller().type.assert_called_once_with("One.")


@pytest.mark.parametrize("status", [1, 2], ids=["restricted", "denied"])
def test_a_missing_microphone_permission_is_named(mac, monkeypatch, status):
    mac.objc_msgSend.return_value = status
    monkeypatch.setattr("streamasr.audio.microphone.input_devices", lambda: [Device(0, "Mic", 48000, 1, True)])
    with pytest.raises(StreamasrError, match="Microphone permission"):
        Doctor(Settings()).level()
