"""One way of typing for each kind of desktop. Each imports libraries that exist only there."""

import os
import sys

from streamasr.dictation.desktops.base import Desktop
from streamasr.dictation.desktops.wayland import Wtype, Ydotool
from streamasr.dictation.keys import parse_chord
from streamasr.errors import StreamasrError
from streamasr.settings import Settings


def find_desktop(settings: Settings) -> Desktop:
    if sys.platform in ("darwin", "win32"):
        from streamasr.dictation.desktops.native import Native

        return Native()
    if os.environ.get("WAYLAND_DISPLAY"):
        try:
            return Wtype()
        except StreamasrError as no_wtype:
            try:
                return Ydotool(parse_chord(settings.paste or "ctrl+v"))
            except StreamasrError as no_ydotool:
                raise StreamasrError(
                    f"cannot type on this Wayland desktop ({no_wtype}; {no_ydotool}). On sway or Hyprland, install "
                    "wtype. On GNOME or KDE, install wl-clipboard and ydotool 1, and start ydotoold"
                ) from no_ydotool
    if os.environ.get("DISPLAY"):
        from streamasr.dictation.desktops.x11 import X11

        return X11()
    raise StreamasrError("there is no desktop to type into: neither WAYLAND_DISPLAY nor DISPLAY is set")
