"""macOS and Windows, through pynput and pyperclip."""

import ctypes
import sys
from collections.abc import Callable
from typing import Any

import pyperclip
from pynput import keyboard, mouse

from streamasr.dictation.desktops.base import TEXT, Clip, Desktop
from streamasr.dictation.keys import MODIFIERS, Chord
from streamasr.errors import StreamasrError
from streamasr.system.programs import ask


class Native(Desktop):
    def __init__(self) -> None:
        super().__init__()
        self._keyboard, self._held = keyboard.Controller(), set[str]()
        self._hotkey: tuple[Chord, Callable[[bool], None]] | None = None
        self._hotkey_down = False
        self._listener = keyboard.Listener(self._pressed, self._released)
        self._listener.start()
        mouse.Listener(on_click=lambda *_: self.touched()).start()

    def _name(self, key: Any) -> str:
        """Return pynput's name for a key, without its side."""
        name = getattr(key, "name", None) or getattr(self._listener.canonical(key), "char", None) or ""
        return name.removesuffix("_l").removesuffix("_r")

    def _pressed(self, key: Any, injected: bool) -> None:
        name = self._name(key)
        if injected:
            return
        if name in {modifier.pynput for modifier in MODIFIERS.values()}:
            self._held.add(name)
        elif self._hotkey and self._held | {name} == {part.pynput for part in self._hotkey[0].keys}:
            self._move_hotkey(True)
        else:
            self.touched()

    def _released(self, key: Any, injected: bool) -> None:
        if not injected:
            self._held.discard(self._name(key))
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

    def focus(self) -> object:
        if sys.platform == "win32":
            return ctypes.windll.user32.GetForegroundWindow()
        return ask("lsappinfo", "front")

    def modifiers_held(self) -> bool:
        return bool(self._held)

    def on_hotkey(self, chord: Chord, changed: Callable[[bool], None]) -> None:
        self._hotkey = chord, changed
