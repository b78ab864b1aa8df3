"""Brings the text that we typed into a window up to date, and never touches anything else."""

import time

from rapidfuzz.distance import Prefix

from streamasr.dictation.desktops.base import Desktop
from streamasr.dictation.keys import BACKSPACE, ENTER, Chord
from streamasr.errors import StreamasrError

MODIFIER_SECONDS = 30
CHUNK = 120
"""Characters between checks that the focus has stayed."""


class Typist:
    """`typed` is what stands before the cursor and is known to be ours. `window` is where it may go."""

    def __init__(self, desktop: Desktop, paste: Chord | None) -> None:
        self.desktop, self._paste = desktop, paste
        self.typed = ""
        self.window = desktop.focus()

    def _ready(self) -> None:
        """Typed under a held modifier, text would be shortcuts."""
        deadline = time.monotonic() + MODIFIER_SECONDS
        while self.desktop.modifiers_held():
            if time.monotonic() > deadline:
                raise StreamasrError("a modifier key is held down")
            time.sleep(0.02)
        if self.desktop.focus() != self.window:
            raise StreamasrError("the focus moved to another window")

    def press(self, chord: Chord, times: int = 1) -> None:
        self.desktop.prepare("")
        self._ready()
        self.desktop.press(chord, times)

    def show(self, text: str) -> None:
        """Erase back to where `text` differs from what was typed, and type the rest."""
        kept = Prefix.similarity(self.typed, text)
        if text != self.typed:
            self.desktop.prepare("" if self._paste else text[kept:].replace("\n", ""))
        while count := min(len(self.typed) - kept, CHUNK):
            self._ready()
            self.desktop.press(BACKSPACE, count)
            self.typed = self.typed[:-count]
        while rest := text[len(self.typed) :]:
            chunk = rest.partition("\n")[0][: None if self._paste else CHUNK]
            self._ready()
            if not chunk:
                self.desktop.press(ENTER)
            elif self._paste:
                self.desktop.paste(chunk, self._paste)
            else:
                self.desktop.type(chunk)
            self.typed += chunk or "\n"
