"""macOS and Windows, through pynput and pyperclip."""

import ctypes
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import pyperclip
from pynput import keyboard, mouse

from streamasr.dictation.desktops.base import TEXT, Clip, Desktop
from streamasr.dictation.keys import KEYS, MODIFIERS, Chord
from streamasr.errors import StreamasrError
from streamasr.system import macos
from streamasr.system.programs import ask

VIRTUAL_KEYS = {"shift": (0x10,), "ctrl": (0x11,), "alt": (0x12,), "super": (0x5B, 0x5C)}
IS_DOWN = 0x8000
FLAGS = {"shift": 1 << 17, "ctrl": 1 << 18, "alt": 1 << 19, "super": 1 << 20}


class Native(Desktop):
    """The system is asked which modifiers are down. A tally of events would stick when a lock screen takes one."""

    def __init__(self) -> None:
        super().__init__()
        self._keyboard = keyboard.Controller()
        self._listener = keyboard.Listener(self._pressed, self._released)
        self._hotkey: tuple[Chord, Callable[[bool], None]] | None = None
        self._hotkey_down = False

    def open(self) -> None:
        self._listener.start()
        mouse.Listener(on_click=lambda *_: self.touched()).start()

    @abstractmethod
    def _modifiers(self) -> set[str]: ...

    def _name(self, key: Any) -> str:
        """Return pynput's name for a key, without its side. Its name for the right Alt is alt_gr."""
        name = getattr(key, "name", None) or getattr(self._listener.canonical(key), "char", None) or ""
        return name.removesuffix("_l").removesuffix("_r").removesuffix("_gr")

    def _pressed(self, key: Any, injected: bool) -> None:
        name = self._name(key)
        if injected or name in {modifier.pynput for modifier in MODIFIERS.values()}:
            return
        chord = self._hotkey[0] if self._hotkey else None
        if chord and name == KEYS[chord.key].pynput and self._modifiers() == set(chord.modifiers):
            self._move_hotkey(True)
        else:
            self._move_hotkey(False)
            self.touched()

    def _released(self, key: Any, injected: bool) -> None:
        if not injected:
            self._move_hotkey(False)

    def _move_hotkey(self, down: bool) -> None:
        if self._hotkey and down != self._hotkey_down:
            self._hotkey_down = down
            self._hotkey[1](down)

    def type(self, text: str) -> None:
        try:
            self._keyboard.type(text)
        except keyboard.Controller.InvalidCharacterException as error:
            raise StreamasrError("a character cannot be typed here: set `paste`") from error

    def press(self, chord: Chord, times: int = 1) -> None:
        *held, last = (getattr(keyboard.Key, key.pynput, key.pynput) for key in chord.keys)
        with self._keyboard.pressed(*held):
            for _ in range(times):
                self._keyboard.tap(last)

    def read_clipboard(self) -> Clip:
        return TEXT, pyperclip.paste().encode()

    def write_clipboard(self, clip: Clip) -> None:
        pyperclip.copy(clip[1].decode() if clip else "")

    def modifiers_held(self) -> bool:
        return bool(self._modifiers())

    def on_hotkey(self, chord: Chord, changed: Callable[[bool], None]) -> None:
        self._hotkey = chord, changed


class Windows(Native):
    def __init__(self) -> None:
        super().__init__()
        self._user32 = ctypes.windll.user32  # type: ignore[attr-defined, unused-ignore]

    def _modifiers(self) -> set[str]:
        state = self._user32.GetAsyncKeyState
        return {name for name, keys in VIRTUAL_KEYS.items() if any(state(key) & IS_DOWN for key in keys)}

    def focus(self) -> object:
        return self._user32.GetForegroundWindow()


class MacOS(Native):
    """Without permission, the system drops our keys and says nothing. It can be withdrawn at any time."""

    def __init__(self) -> None:
        macos.check_accessibility()
        super().__init__()

    def prepare(self, text: str) -> None:
        macos.check_accessibility()

    def _modifiers(self) -> set[str]:
        flags = macos.keyboard_flags()
        return {name for name, flag in FLAGS.items() if flags & flag}

    def focus(self) -> object:
        return ask("lsappinfo", "front")
