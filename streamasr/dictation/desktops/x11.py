"""X11: xdotool types, xclip holds the clipboard, and python-xlib watches the focus and the keyboard."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import product
from typing import Any

from Xlib import XK, X, display, error
from Xlib.ext import record

from streamasr.dictation.desktops.base import TEXT, Clip, Desktop, richest
from streamasr.dictation.desktops.spare_keys import SpareKeys
from streamasr.dictation.keys import KEYS, Chord
from streamasr.errors import StreamasrError
from streamasr.system.programs import run, run_or_nothing

MASKS = {"ctrl": X.ControlMask, "shift": X.ShiftMask, "alt": X.Mod1Mask, "super": X.Mod4Mask}
LOCKS = X.LockMask, X.Mod2Mask
XCLIP = "xclip", "-selection", "clipboard"
EVENT_BYTES = 32
ECHO_SECONDS = 0.05
"""How long our own keys may take to come back to us."""


def connect() -> display.Display:
    try:
        return display.Display()
    except error.DisplayError as problem:
        raise StreamasrError(f"cannot reach the X display: {problem}") from problem


class X11(Desktop):
    def __init__(self) -> None:
        super().__init__()
        run("xdotool", "version")
        self._display, self._typing_until = connect(), 0.0
        self._spare_keys = SpareKeys(self._display)
        self._harmless = {code for codes in self._display.get_modifier_mapping() for code in codes}
        if self._display.has_extension("RECORD"):
            threading.Thread(target=self._watch, args=[connect()], daemon=True).start()

    def _xdotool(self, *arguments: str, stdin: bytes = b"") -> None:
        self._typing_until = float("inf")
        try:
            # xdotool decodes its input by the locale, which a service may not have.
            run("env", "LC_ALL=C.UTF-8", "xdotool", *arguments, stdin=stdin)
        finally:
            self._typing_until = time.monotonic() + ECHO_SECONDS

    def type(self, text: str) -> None:
        for piece in [text] if text.isascii() else self._spare_keys.pieces(text):
            # Slowly, so that a window has read a spare key before it is lent again.
            self._xdotool("type", "--delay", "2" if text.isascii() else "40", "--file", "-", stdin=piece.encode())

    def press(self, chord: Chord, times: int = 1) -> None:
        self._xdotool("key", "--delay", "2", *["+".join(key.keysym for key in chord.keys)] * times)

    def read_clipboard(self) -> Clip:
        targets = run_or_nothing(*XCLIP, "-o", "-t", "TARGETS").decode().split()
        kind = richest([target for target in targets if "/" in target or "STRING" in target])
        return (kind, run(*XCLIP, "-o", "-t", kind)) if kind else None

    def write_clipboard(self, clip: Clip) -> None:
        kind, content = clip or (TEXT, b"")
        run(*XCLIP, "-t", "UTF8_STRING" if kind == TEXT else kind, stdin=content, forks=True)

    def focus(self) -> object:
        window = self._display.get_input_focus().focus
        return self._display.screen().root.query_pointer().child if window == X.PointerRoot else window

    def modifiers_held(self) -> bool:
        return bool(self._display.screen().root.query_pointer().mask & sum(MASKS.values()))

    def _watch(self, link: display.Display) -> None:
        def seen(reply: Any) -> None:
            for kind, detail in zip(reply.data[::EVENT_BYTES], reply.data[1::EVENT_BYTES], strict=True):
                typed = kind == X.KeyPress and detail not in self._harmless and time.monotonic() > self._typing_until
                if typed or (kind == X.ButtonPress and detail <= X.Button3):
                    self.touched()

        wanted: dict[str, Any] = dict.fromkeys(["core_requests", "core_replies", "delivered_events", "errors"], (0, 0))
        wanted |= dict.fromkeys(["ext_requests", "ext_replies"], (0, 0, 0, 0))
        wanted |= {"device_events": (X.KeyPress, X.ButtonPress), "client_started": False, "client_died": False}
        with suppress(error.ConnectionClosedError):
            link.record_enable_context(link.record_create_context(0, [record.AllClients], [wanted]), seen)

    def on_hotkey(self, chord: Chord, changed: Callable[[bool], None]) -> None:
        link, taken = connect(), error.CatchError()
        code = link.keysym_to_keycode(XK.string_to_keysym(KEYS[chord.key].keysym))
        for locks in product(*((0, lock) for lock in LOCKS)):
            mask = sum(locks) + sum(MASKS[name] for name in chord.modifiers)
            link.screen().root.grab_key(code, mask, False, X.GrabModeAsync, X.GrabModeAsync, onerror=taken)
        link.sync()
        if taken.get_error():
            raise StreamasrError("another program has that hotkey already")
        self._harmless.add(code)

        def listen() -> None:
            down = False
            with suppress(error.ConnectionClosedError):
                while event := link.next_event():
                    # A held key repeats as a release and a press, so ask where it really is.
                    now = event.type == X.KeyPress or bool(link.query_keymap()[code // 8] >> code % 8 & 1)
                    if now != down:
                        changed(down := now)

        threading.Thread(target=listen, daemon=True).start()
