"""A keyboard in the kernel, through a daemon that the user has started."""

from streamasr.dictation.desktops.base import Keyboard
from streamasr.errors import StreamasrError
from streamasr.system.programs import ask, run


class Ydotool(Keyboard):
    name = "ydotool"

    def __init__(self) -> None:
        # 0.1.8 takes names of keys, would type each code's first digit, and has neither --version nor --help.
        # Given no keys, version 1 connects to ydotoold, and says what it takes.
        if not ask("ydotool", "--help") or b"keycode" not in run("ydotool", "key"):
            raise StreamasrError("ydotool is not installed, or is older than version 1 and would type the wrong keys")

    def send(self, events: list[tuple[int, bool]]) -> None:
        run("ydotool", "key", *(f"{code}:{down:d}" for code, down in events))
