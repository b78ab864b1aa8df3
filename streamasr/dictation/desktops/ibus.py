"""Hands text to the focused field through IBus, by standing in as its input method for a moment."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from jeepney import DBusAddress, Message, new_signal

from streamasr.errors import StreamasrError
from streamasr.system.dbus import Bus, member
from streamasr.system.programs import ask

IBUS = DBusAddress("/org/freedesktop/IBus", "org.freedesktop.IBus", "org.freedesktop.IBus")
ENGINE = DBusAddress("/org/freedesktop/IBus/Engine/streamasr", IBUS.bus_name, "org.freedesktop.IBus.Engine")
FACTORY, CONTEXT = "/org/freedesktop/IBus/Factory", "org.freedesktop.IBus.InputContext"
NO_FIELD = "/org/freedesktop/IBus/InputContext_1"
"""IBus's own context, which has the focus when no program's does."""
ANSWERS: dict[str, tuple[str, tuple[object, ...]]] = {
    "CreateEngine": ("o", (ENGINE.object_path,)),
    "ProcessKeyEvent": ("b", (False,)),
    "GetAll": ("a{sv}", ({},)),
    "Get": ("v", (("b", False),)),
}
SHIFT, CONTROL, ALT, RELEASE = 1, 4, 8, 1 << 30
MASKS = {0xFFE1: SHIFT, 0xFFE2: SHIFT, 0xFFE3: CONTROL, 0xFFE4: CONTROL, 0xFFE9: ALT, 0xFFEA: ALT}
"""By keysym. Super is left out, since the desktop may keep its release to itself."""
BACKSPACE = 0xFF08
COMMIT_SECONDS, REST_SECONDS = 5, 0.1
BUSY_SECONDS, UNTOLD_SECONDS = 3, 0.5
"""How long to wait for the cursor to move after text or Backspace, and after other keys, whose effect may go untold."""
STAY_SECONDS = 0.4
"""IBus's own Wayland client aborts if the engine changes again before it has heard of the last change."""


def serialized(kind: str, signature: str, *fields: object) -> tuple[str, tuple[object, ...]]:
    return f"(sa{{sv}}{signature})", (kind, {}, *fields)


def component(name: str) -> tuple[str, tuple[object, ...]]:
    """One engine, whose layout, "default", leaves the user's as it is."""
    engine = serialized("IBusEngineDesc", "ssssssssusss", name, "streamasr", *[""] * 5, "default", 0, "", "", "")
    return serialized("IBusComponent", "ssssssssavav", name, *[""] * 7, [], [engine])


class Field:
    """How far the focused field has got with our edits, by what it tells IBus. It is new whenever the focus moves.

    A busy window takes IBus's text ahead of keys that came first, and of two texts at once, mutter drops one.
    """

    def __init__(self) -> None:
        self.modifiers = self._erasures_due = self._text_digest = 0
        self._edited_at = self._pressed_at = self._cursor_moved_at = -math.inf
        self._tells_of_cursor = True
        self._erased = False

    def hear(self, call: Message) -> None:
        """Of the user's keys and text, nothing is kept but the modifiers."""
        match member(call), call.body:
            case "ProcessKeyEvent", (keysym, _, before):
                own = MASKS.get(keysym, 0)
                self.modifiers = (before & ~own if before & RELEASE else before | own) & (SHIFT | CONTROL | ALT)
                if keysym == BACKSPACE and not before & RELEASE and self._erased:
                    self._count_erasure()
            case "SetCursorLocation", _:
                self._cursor_moved()
            case "SetSurroundingText", text if hash(repr(text)) != self._text_digest:  # It is often repeated.
                self._text_digest = hash(repr(text))
                self._cursor_moved()

    def _count_erasure(self) -> None:
        """One too many, hard upon ours, is a key of ours that repeated. The count then falls below zero."""
        if self._erasures_due > 0 or time.monotonic() < self._edited_at + REST_SECONDS:
            self._edited_at = time.monotonic()
            self._erasures_due -= 1

    def _cursor_moved(self) -> None:
        self._cursor_moved_at, self._tells_of_cursor = time.monotonic(), True

    def expect_edit(self, erasures: int = 0) -> None:
        self._edited_at = time.monotonic()
        self._erasures_due += erasures
        self._erased |= bool(erasures)

    def expect_keys(self) -> None:
        self._pressed_at = time.monotonic()

    def _rests_after(self, moment: float) -> bool:
        return not self._tells_of_cursor or moment <= self._cursor_moved_at < time.monotonic() - REST_SECONDS

    def catch_up(self) -> bool:
        """Wait for it. Return False if it may not have erased just what we asked."""
        while self._erasures_due > 0 or not self._rests_after(self._edited_at):
            if time.monotonic() > self._edited_at + BUSY_SECONDS:
                break
            time.sleep(0.02)
        while not self._rests_after(self._pressed_at) and time.monotonic() < self._pressed_at + UNTOLD_SECONDS:
            time.sleep(0.02)
        untold = self._tells_of_cursor and self._cursor_moved_at < self._edited_at
        behind = self._erasures_due or (self._erased and untold and self._cursor_moved_at > -math.inf)
        self._tells_of_cursor &= not untold
        self._erasures_due, self._erased = 0, False
        return not behind


class IBus:
    def __init__(self) -> None:
        self.field, self._committed = Field(), threading.Event()
        self._bus: Bus | None = None
        self._users_engine, self._switched_at, self._switching = "", -math.inf, threading.Lock()
        self._leaving: threading.Timer | None = None

    def connect(self) -> Bus | None:
        """IBus may start after us, or start again."""
        if self._bus and not self._bus.closed:
            return self._bus
        self._bus = None
        if b":" in (address := ask("ibus", "address")):
            with suppress(StreamasrError):
                self._bus = self._join(Bus(address.decode().strip()))
        return self._bus

    def _connected(self) -> Bus:
        if not (bus := self.connect()):
            raise StreamasrError("IBus has stopped")
        return bus

    def _join(self, bus: Bus) -> Bus:
        self._engine, self.field = f"streamasr{bus.name}", Field()
        for path in FACTORY, ENGINE.object_path:
            bus.serve(path, lambda call: ANSWERS.get(member(call)))
        for method in "FocusIn", "FocusOut":
            bus.listen(self._focus_moved, interface=CONTEXT, member=method)
        for method in "ProcessKeyEvent", "SetCursorLocation", "SetSurroundingText":
            bus.listen(lambda call: self.field.hear(call), interface=CONTEXT, member=method)
        bus.listen(lambda _: self._committed.set(), interface=CONTEXT, member="CommitText")
        bus.call(IBUS, "RegisterComponent", "v", component(self._engine))
        return bus

    def _focus_moved(self, _: Message) -> None:
        self.field = Field()

    def modifiers_held(self) -> bool:
        return bool(self.field.modifiers and self._bus and not self._bus.closed)

    def _property(self, name: str) -> Any:
        """IBus answers with an error where there is none."""
        with suppress(StreamasrError):
            return self._connected().get(IBUS, name)
        return None

    def has_field(self) -> bool:
        return self._property("CurrentInputContext") not in (None, NO_FIELD)

    def _engine_in_use(self) -> str:
        match self._property("GlobalEngine"):
            case _, ("IBusEngineDesc", _, name, *_):
                return name
        return ""

    def _settle(self) -> None:
        time.sleep(max(0, self._switched_at + STAY_SECONDS - time.monotonic()))

    def _switch(self, engine: str) -> None:
        self._settle()
        self._connected().call(IBUS, "SetGlobalEngine", "s", engine)
        self._switched_at = time.monotonic()

    def _give_back(self) -> None:
        with self._switching, suppress(StreamasrError):
            if self._users_engine and self._engine_in_use() == self._engine:  # The user may have chosen another.
                self._switch(self._users_engine)
            self._users_engine = ""

    @contextmanager
    def _lingering(self) -> Iterator[None]:
        """The user's engine comes back a little after our last act, even if the program is ending."""
        if self._leaving:
            self._leaving.cancel()
        with self._switching:
            try:
                yield
            finally:
                if self._users_engine:
                    self._leaving = threading.Timer(STAY_SECONDS, self._give_back)
                    self._leaving.start()

    @contextmanager
    def steady(self) -> Iterator[None]:
        """For pressing keys. A change of engine could hold up a key's release, and the key would repeat."""
        with self._lingering():
            self._settle()
            yield

    def commit(self, text: str) -> None:
        with self._lingering():
            bus = self._connected()
            if (engine := self._engine_in_use()) != self._engine:
                self._users_engine = engine
                self._switch(self._engine)
            bus.send(new_signal(ENGINE, "RequireSurroundingText"))  # Under KWin, a field tells nothing else.
            self._committed.clear()
            self.field.expect_edit()
            plain = serialized("IBusAttrList", "av", [])
            bus.send(new_signal(ENGINE, "CommitText", "v", (serialized("IBusText", "sv", text, plain),)))
            if not self._committed.wait(COMMIT_SECONDS):
                raise StreamasrError("no text field took it from IBus")
