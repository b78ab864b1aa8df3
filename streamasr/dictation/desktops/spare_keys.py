"""Puts the characters that an X11 layout lacks on keys that it does not use.

A window looks a key up when it gets round to it. xdotool lends one for a moment only, which a busy window misses.
"""

import atexit
from collections.abc import Iterator
from contextlib import suppress

from Xlib import X, display, error

LATIN_1, UNICODE = 0x100, 0x1000000


def keysym_of(character: str) -> int:
    return code if (code := ord(character)) < LATIN_1 else UNICODE + code


class SpareKeys:
    """A character keeps its key until we exit, or until that key is the one longest unused and another needs it."""

    def __init__(self, link: display.Display) -> None:
        self._link, self._lent = link, dict[int, int]()
        atexit.register(self._give_back)

    def _keymap(self) -> dict[int, list[int]]:
        first, last = self._link.display.info.min_keycode, self._link.display.info.max_keycode
        keymap = dict(enumerate(self._link.get_keyboard_mapping(first, last - first + 1), first))
        self._lent = {keysym: key for keysym, key in self._lent.items() if keysym in keymap[key]}  # Layouts change.
        return keymap

    def _bind(self, key: int, keysym: int) -> None:
        self._link.change_keyboard_mapping(key, [(keysym, keysym)])
        self._link.sync()

    def pieces(self, text: str) -> Iterator[str]:
        """Yield the text in pieces, each while all its characters have keys. One key is left for xdotool."""
        keymap, start, in_use = self._keymap(), 0, set[int]()
        free = [key for key, keysyms in keymap.items() if not any(keysyms)][1:]
        own = {keysym for keysyms in keymap.values() for keysym in keysyms} - set(self._lent)
        for at, keysym in enumerate(map(keysym_of, text)):
            if text[at].isascii() or keysym in own or not (free or self._lent):
                continue
            if keysym not in self._lent:
                if not free and len(in_use) > len(self._lent) // 2:
                    yield text[start:at]
                    start, in_use = at, set()
                key = free.pop() if free else self._lent.pop(next(iter(self._lent)))
                self._bind(key, keysym)
            else:
                key = self._lent.pop(keysym)
            self._lent[keysym] = key
            in_use.add(key)
        yield text[start:]

    def _give_back(self) -> None:
        with suppress(error.ConnectionClosedError):
            self._keymap()
            for key in self._lent.values():
                self._bind(key, X.NoSymbol)
