"""Keys and chords, by the names that users write and say."""

import string
from typing import NamedTuple

from streamasr.errors import StreamasrError


class Key(NamedTuple):
    """One key's name for X and Wayland, its name for pynput, and its Linux event code on a US layout."""

    keysym: str
    pynput: str
    code: int


MODIFIERS = {
    "ctrl": Key("Control_L", "ctrl", 29),
    "shift": Key("Shift_L", "shift", 42),
    "alt": Key("Alt_L", "alt", 56),
    "super": Key("Super_L", "cmd", 125),
}
ROWS = {2: "1234567890", 16: "qwertyuiop", 30: "asdfghjkl", 44: "zxcvbnm"}
KEYS = {
    "enter": Key("Return", "enter", 28),
    "tab": Key("Tab", "tab", 15),
    "space": Key("space", "space", 57),
    "escape": Key("Escape", "esc", 1),
    "backspace": Key("BackSpace", "backspace", 14),
    "delete": Key("Delete", "delete", 111),
    "insert": Key("Insert", "insert", 110),
    "home": Key("Home", "home", 102),
    "end": Key("End", "end", 107),
    "pageup": Key("Prior", "page_up", 104),
    "pagedown": Key("Next", "page_down", 109),
    "up": Key("Up", "up", 103),
    "down": Key("Down", "down", 108),
    "left": Key("Left", "left", 105),
    "right": Key("Right", "right", 106),
    **{f"f{n}": Key(f"F{n}", f"f{n}", 58 + n if n <= 10 else 76 + n) for n in range(1, 13)},
    **{name: Key(name, name, first + n) for first, row in ROWS.items() for n, name in enumerate(row)},
}
ALIASES = {"control": "ctrl", "command": "super", "cmd": "super", "windows": "super", "option": "alt"}
ALIASES |= {"return": "enter", "esc": "escape"}


class Chord(NamedTuple):
    modifiers: tuple[str, ...]
    key: str

    @property
    def keys(self) -> list[Key]:
        return [*(MODIFIERS[name] for name in self.modifiers), KEYS[self.key]]


def parse_chord(text: str) -> Chord:
    """Read a chord written as in "ctrl+shift+t"."""
    *modifiers, key = (ALIASES.get(name, name) for name in text.lower().replace(" ", "").split("+"))
    if key not in KEYS or not set(modifiers) <= set(MODIFIERS):
        named = ", ".join(name for name in KEYS if name not in string.ascii_lowercase + string.digits)
        raise StreamasrError(
            f"'{text}' is no chord: join any of {', '.join(MODIFIERS)} to a letter, a digit or {named}"
        )
    return Chord(tuple(modifiers), key)


BACKSPACE, ENTER = Chord((), "backspace"), Chord((), "enter")
