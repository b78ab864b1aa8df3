"""What Wayland desktops share, and wtype, for those whose compositor offers a virtual keyboard."""

import math
import threading
import time
from collections.abc import Callable
from queue import Empty, SimpleQueue

from streamasr.dictation.desktops.base import BIND_IT_YOURSELF, Clip, Desktop, richest
from streamasr.dictation.desktops.compositors import Compositor
from streamasr.dictation.desktops.portals import GLOBAL_SHORTCUTS, bind_shortcut, portal_property
from streamasr.dictation.keys import KEYS, Chord
from streamasr.errors import StreamasrError
from streamasr.system.programs import run, run_or_nothing

WTYPE = "env", "LC_ALL=C.UTF-8", "wtype", "-s", "200"
"""A window misses keys sent before it has the new keyboard's layout."""
LATE_SECONDS = 0.3


class Hotkey:
    """Makes one press and one release of what a portal tells: a held key may repeat, and a release may be missing."""

    def __init__(self, changed: Callable[[bool], None], repeat_seconds: float | None) -> None:
        self._changed, self._repeat_seconds = changed, repeat_seconds
        self._moves = SimpleQueue[bool]()
        self.moved = self._moves.put
        self._down, self._moved_at = False, -math.inf
        threading.Thread(target=self._follow, daemon=True).start()

    def held_within(self, seconds: float) -> bool:
        return self._down or time.monotonic() - self._moved_at < seconds

    def _follow(self) -> None:
        while True:
            timeout = self._repeat_seconds + LATE_SECONDS if self._down and self._repeat_seconds else None
            try:
                down = self._moves.get(timeout=timeout)
            except Empty:
                down = False
            if down != self._down:
                self._moved_at, self._down = time.monotonic(), down
                self._changed(down)


class Wayland(Desktop):
    def __init__(self, compositor: Compositor) -> None:
        super().__init__()
        self._compositor = compositor
        self._hotkey: Hotkey | None = None
        self._hotkey_has_modifiers = False

    def read_clipboard(self) -> Clip:
        kind = richest(run_or_nothing("wl-paste", "--list-types").decode().splitlines())
        return (kind, run("wl-paste", "--no-newline", "--type", kind)) if kind else None

    def write_clipboard(self, clip: Clip) -> None:
        run("wl-copy", *(["--type", clip[0]] if clip else ["--clear"]), stdin=clip[1] if clip else b"", forks=True)

    def focus(self) -> object:
        return self._compositor.focus()

    def on_hotkey(self, chord: Chord, changed: Callable[[bool], None]) -> None:
        if not portal_property(GLOBAL_SHORTCUTS, "version"):
            return super().on_hotkey(chord, changed)
        self._hotkey_has_modifiers = bool(chord.modifiers)
        self._hotkey = Hotkey(changed, self._compositor.repeat_seconds() if chord.modifiers else None)
        try:
            return bind_shortcut(chord, self._hotkey.moved, rebind=not self._compositor.keeps_shortcuts)
        except StreamasrError as error:
            raise StreamasrError(f"{error}. {BIND_IT_YOURSELF}") from error


class Wtype(Wayland):
    """Its keyboard has modifiers of its own, so those that the user holds do not matter."""

    def __init__(self) -> None:
        run("wtype", "-s", "1")
        super().__init__(Compositor())

    def describe(self) -> str:
        return "wtype"

    def type(self, text: str) -> None:
        run(*WTYPE, "-", stdin=text.encode())

    def press(self, chord: Chord, times: int = 1) -> None:
        held = [word for name in chord.modifiers for word in ("-M", "logo" if name == "super" else name)]
        run(*WTYPE, *held, *["-k", KEYS[chord.key].keysym] * times)
