"""GNOME, KDE and other Wayland desktops that take no keymap of ours: an input method, and the user's own layout."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path

from streamasr.dictation.desktops.base import Keyboard
from streamasr.dictation.desktops.compositors import find_compositor
from streamasr.dictation.desktops.ibus import IBus
from streamasr.dictation.desktops.keymap import Stroke, chord_stroke, events_of, read_layouts
from streamasr.dictation.desktops.wayland import Wayland
from streamasr.dictation.desktops.wire import read_keymap
from streamasr.dictation.keys import BACKSPACE, Chord
from streamasr.errors import StreamasrError
from streamasr.system.screen import notify

LEDS = Path("/sys/class/leds")
SETTLE_SECONDS = 0.15
"""Keys, the input method's text and a change of layout each take their own way, and one could overtake another."""
BUSY = "The window was slow to respond: check the last correction"
RELEASE_SECONDS = 0.5
"""How long the hotkey's modifiers are taken to stay down after it."""


def caps_lock() -> bool:
    """Only the focused window is told, but the keyboard's lamp shows it too."""
    with suppress(OSError):
        return any(int(lamp.read_text()) for lamp in LEDS.glob("*::capslock/brightness"))
    return False


class Emulated(Wayland):
    """Text goes through IBus where the focused field uses it. Otherwise it is keyed, if every character has keys."""

    def __init__(self, keyboard: Keyboard) -> None:
        super().__init__(find_compositor())
        self._keyboard, self._ibus = keyboard, IBus()
        self._way: object = None
        self._spans = [(0.0, 0.0)]

    def describe(self) -> str:
        if self._ibus.connect():
            return f"IBus and {self._keyboard.name}"
        read_layouts(read_keymap())
        return f"{self._keyboard.name}; without IBus, only the characters of your keyboard layouts"

    def open(self) -> None:
        self._keyboard.open()
        self._ibus.connect()
        self._compositor.watch(self._input_seen)

    def _is_ours(self, moment: float) -> bool:
        return any(start <= moment <= end for start, end in self._spans)

    def _input_seen(self, moment: float) -> None:
        if not (self._is_ours(moment) or self._hotkey_held()):
            self.touched()

    def focus(self) -> object:
        if not self._compositor.names_windows and self._ibus.has_field():
            return self._ibus.field
        return self._compositor.focus()

    def _hotkey_held(self) -> bool:
        return bool(self._hotkey and self._hotkey.held_within(RELEASE_SECONDS))

    def modifiers_held(self) -> bool:
        return (self._hotkey_has_modifiers and self._hotkey_held()) or self._ibus.modifiers_held()

    @contextmanager
    def _sending(self, way: object) -> Iterator[None]:
        """Note the span of time in which input is ours."""
        if way != self._way or way is self._ibus:
            time.sleep(max(0, self._spans[-1][1] - time.monotonic()))
        self._way, start, earlier = way, time.monotonic(), self._spans[-8:]
        self._spans = [*earlier, (start, math.inf)]
        try:
            yield
        finally:
            self._spans = [*earlier, (start, time.monotonic() + SETTLE_SECONDS)]

    def _send(self, strokes: list[Stroke]) -> None:
        with self._ibus.steady(), self._sending(self._keyboard):
            self._keyboard.send(events_of(strokes))

    def _switch_layout(self, index: int) -> None:
        with self._sending(self._compositor):
            self._compositor.switch_layout(index)

    def _spell(self, text: str) -> tuple[int, list[tuple[int, Stroke]]]:
        """Return the layout in use, and each stroke of `text` with the layout that it needs."""
        layouts = read_layouts(read_keymap(), caps_lock())
        active = self._compositor.active_layouts(len(layouts))
        others = range(len(layouts)) if self._compositor.switches_layouts else ()
        spelled, current = list[tuple[int, Stroke]](), active[0]
        for character in text:
            current = next((n for n in (current, *others) if character in layouts[n].characters), current)
            ways = {layouts[n].characters.get(character) for n in (current, *active[1:])}
            if len(ways) > 1:
                raise StreamasrError("this window uses no IBus, and which keyboard layout it has cannot be told")
            if not (strokes := ways.pop()):
                raise StreamasrError("this window uses no IBus, and the keyboard layout lacks one of the characters")
            spelled += [(current, stroke) for stroke in strokes]
        return active[0], spelled

    def prepare(self, text: str) -> None:
        self._keyboard.open()
        if text and not self._ibus.has_field():
            self._spell(text)

    def type(self, text: str) -> None:
        if self._ibus.has_field():
            self._commit(text)
        else:
            self._key_in(text)

    def _commit(self, text: str) -> None:
        if not self._ibus.field.catch_up():
            print(f"streamasr: {BUSY}", file=sys.stderr)
            notify(BUSY)
        with self._sending(self._ibus):
            self._ibus.commit(text)

    def _key_in(self, text: str) -> None:
        users, spelled = self._spell(text)
        current = users
        try:
            for layout, run in groupby(spelled, lambda pair: pair[0]):
                if layout != current:
                    self._switch_layout(current := layout)
                self._send([stroke for _, stroke in run])
        finally:
            if current != users:
                self._switch_layout(users)

    def press(self, chord: Chord, times: int = 1) -> None:
        layouts = read_layouts(read_keymap())
        strokes = {chord_stroke(chord, layouts[n], layouts) for n in self._compositor.active_layouts(len(layouts))}
        if len(strokes) > 1:
            raise StreamasrError("your keyboard layouts differ on that key, and which is in use cannot be told")
        if chord == BACKSPACE and self._ibus.has_field():
            self._ibus.field.expect_edit(erasures=times)
        self._send([strokes.pop()] * times)
        if chord != BACKSPACE:
            self._ibus.field.expect_keys()
