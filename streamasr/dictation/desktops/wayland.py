"""Wayland: wtype where the compositor has a virtual keyboard, and otherwise ydotool with the clipboard."""

import json
import os
import time
from typing import Any

from streamasr.dictation.desktops.base import Clip, Desktop, richest
from streamasr.dictation.keys import KEYS, Chord
from streamasr.errors import StreamasrError
from streamasr.system.programs import ask, run

WTYPE = "env", "LC_ALL=C.UTF-8", "wtype", "-s", "200"
"""A window misses keys sent before it has the new keyboard's layout."""
RELEASE_SECONDS = 0.3


def focused_node(node: dict[str, Any]) -> int | None:
    children = node.get("nodes", []) + node.get("floating_nodes", [])
    return node["id"] if node.get("focused") else next(filter(None, map(focused_node, children)), None)


class Wayland(Desktop):
    def read_clipboard(self) -> Clip:
        kind = richest(ask("wl-paste", "--list-types").decode().splitlines())
        return (kind, ask("wl-paste", "--no-newline", "--type", kind)) if kind else None

    def write_clipboard(self, clip: Clip) -> None:
        run("wl-copy", *(["--type", clip[0]] if clip else ["--clear"]), stdin=clip[1] if clip else b"", forks=True)

    def focus(self) -> object:
        if "SWAYSOCK" in os.environ:
            return focused_node(json.loads(ask("swaymsg", "-t", "get_tree") or "{}"))
        if "HYPRLAND_INSTANCE_SIGNATURE" in os.environ:
            return json.loads(ask("hyprctl", "-j", "activewindow") or "{}").get("address")
        return None


class Wtype(Wayland):
    """Its keyboard has modifiers of its own, so those that the user holds do not matter."""

    def __init__(self) -> None:
        super().__init__()
        run("wtype", "-s", "1")

    def type(self, text: str) -> None:
        run(*WTYPE, "-", stdin=text.encode())

    def press(self, chord: Chord, times: int = 1) -> None:
        held = [word for name in chord.modifiers for word in ("-M", "logo" if name == "super" else name)]
        run(*WTYPE, *held, *["-k", KEYS[chord.key].keysym] * times)


class Ydotool(Wayland):
    """It sends key positions, which mean other letters on other layouts, so text goes by the clipboard."""

    def __init__(self, paste_chord: Chord) -> None:
        super().__init__()
        self._paste_chord = paste_chord
        run("wl-copy", "--version")
        # 0.1.8 takes names of keys, would type each code's first digit, and has neither --version nor --help.
        # Given no keys, version 1 connects to ydotoold, and says what it takes.
        if not ask("ydotool", "--help") or b"keycode" not in run("ydotool", "key"):
            raise StreamasrError("ydotool is not installed, or is older than version 1 and would type the wrong keys")

    def type(self, text: str) -> None:
        self.paste(text, self._paste_chord)

    def press(self, chord: Chord, times: int = 1) -> None:
        time.sleep(RELEASE_SECONDS)  # There is no way to see whether the hotkey's modifiers are still down.
        strokes = [f"{key.code}:1" for key in chord.keys] + [f"{key.code}:0" for key in reversed(chord.keys)]
        run("ydotool", "key", *strokes * times)
