"""One way of typing for each kind of desktop. Each imports libraries that exist only there."""

import os
import sys

from streamasr.dictation.desktops.base import Desktop
from streamasr.dictation.keys import parse_chord
from streamasr.errors import StreamasrError
from streamasr.settings import Settings
lazy from streamasr.dictation.desktops.emulated import Emulated
lazy from streamasr.dictation.desktops.native import MacOS, Windows
lazy from streamasr.dictation.desktops.portals import RemoteKeyboard, remembers_permission
lazy from streamasr.dictation.desktops.wayland import Wtype
lazy from streamasr.dictation.desktops.x11 import X11
lazy from streamasr.dictation.desktops.ydotool import Ydotool


def choose_on_wayland() -> Desktop:
    try:
        return Wtype()
    except StreamasrError as error:
        causes = [str(error)]
    for keyboard in (RemoteKeyboard, Ydotool) if remembers_permission() else (Ydotool, RemoteKeyboard):
        try:
            return Emulated(keyboard())
        except StreamasrError as error:
            causes.append(str(error))
    raise StreamasrError(
        f"cannot type on this Wayland desktop ({'; '.join(causes)}). On sway or Hyprland, install wtype. "
        "On GNOME or KDE, install xdg-desktop-portal-gnome or xdg-desktop-portal-kde"
    )


def choose_desktop() -> Desktop:
    """This types nothing, and shows no dialog."""
    if sys.platform in ("darwin", "win32"):
        return MacOS() if sys.platform == "darwin" else Windows()
    if os.environ.get("WAYLAND_DISPLAY"):
        return choose_on_wayland()
    if os.environ.get("DISPLAY"):
        return X11()
    raise StreamasrError("there is no desktop to type into: neither WAYLAND_DISPLAY nor DISPLAY is set")


def find_desktop(settings: Settings) -> Desktop:
    """Return the desktop, ready to type. It may first ask the user's permission."""
    for chord in filter(None, (settings.hotkey, settings.paste)):
        parse_chord(chord)  # A mistake is reported before any dialog.
    desktop = choose_desktop()
    desktop.open()
    return desktop
