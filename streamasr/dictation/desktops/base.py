"""What dictation needs of a desktop. The defaults stand for things that it cannot tell."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable

from streamasr.dictation.keys import Chord
from streamasr.errors import StreamasrError

PASTE_SECONDS = 0.3
"""A window fetches the clipboard some time after it sees the keys."""
Clip = tuple[str, bytes] | None
"""A MIME type and its content, or an empty clipboard."""
TEXT = "text/plain;charset=utf-8"
BIND_IT_YOURSELF = "Leave out --hotkey, and bind `streamasr ctl toggle` in the desktop's settings"


def richest(kinds: list[str]) -> str | None:
    """The helper programs offer one type at a time, so keep the one that loses least."""
    return next((kind for kind in ("image/png", "UTF8_STRING", TEXT, *kinds) if kind in kinds), None)


class Keyboard(ABC):
    """A keyboard that knows only the positions of its keys."""

    name: str

    def open(self) -> None:  # noqa: B027
        """Get any permission that it does not hold now."""

    @abstractmethod
    def send(self, events: list[tuple[int, bool]]) -> None:
        """Each event is a key's Linux code, and whether it goes down."""


class Desktop(ABC):
    """`touches` gets the monotonic time of each of the user's own key presses and clicks that can be seen."""

    def __init__(self) -> None:
        self.touches: list[float] = []

    def describe(self) -> str:
        return self.__class__.__name__

    def open(self) -> None:  # noqa: B027
        """Get permission to type, and start to watch the user's input."""

    def prepare(self, text: str) -> None:  # noqa: B027
        """Raise now, before anything is erased, if keys could not be pressed or `text` could not be typed."""

    @abstractmethod
    def type(self, text: str) -> None:
        """Type one line's characters."""

    @abstractmethod
    def press(self, chord: Chord, times: int = 1) -> None: ...

    @abstractmethod
    def read_clipboard(self) -> Clip: ...

    @abstractmethod
    def write_clipboard(self, clip: Clip) -> None: ...

    def paste(self, text: str, chord: Chord) -> None:
        before = self.read_clipboard()
        self.write_clipboard((TEXT, text.encode()))
        try:
            self.press(chord)
            time.sleep(PASTE_SECONDS)
        finally:
            self.write_clipboard(before)

    def focus(self) -> object:
        """Return something that differs between windows."""
        return None

    def modifiers_held(self) -> bool:
        return False

    def on_hotkey(self, chord: Chord, changed: Callable[[bool], None]) -> None:
        """From now on, call `changed` from another thread with True as `chord` goes down, and False as it rises."""
        raise StreamasrError(f"this desktop lets no program take a hotkey. {BIND_IT_YOURSELF}")

    def touched(self) -> None:
        self.touches[:] = [*self.touches[-8:], time.monotonic()]
