"""What each Wayland compositor tells of the focus, the user's own input and the layout in use."""

import atexit
import json
import os
import re
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from jeepney import DBusAddress, Message

from streamasr.dictation.desktops import wire
from streamasr.errors import StreamasrError
from streamasr.system.dbus import Bus
from streamasr.system.programs import ask

IDLE_MONITOR = DBusAddress(
    "/org/gnome/Mutter/IdleMonitor/Core", "org.gnome.Mutter.IdleMonitor", "org.gnome.Mutter.IdleMonitor"
)
WATCH_SECONDS = 0.05
GNOME_GROUPS = 3
"""GNOME Shell loads the user's layouts three at a time, and adds the locale's."""
SCRIPTING = DBusAddress("/Scripting", "org.kde.KWin", "org.kde.kwin.Scripting")
LAYOUTS = DBusAddress("/Layouts", "org.kde.keyboard", "org.kde.KeyboardLayouts")
FOCUS_SCRIPT = """\
function tell(window) { callDBus("%s", "/focus", "streamasr.Focus", "Moved", window ? `${window.internalId}` : ""); }
(workspace.windowActivated || workspace.clientActivated).connect(tell);
tell(workspace.activeWindow || workspace.activeClient);
"""
SCRIPT_SECONDS = 5


def focused_node(node: dict[str, Any]) -> int | None:
    children = node.get("nodes", []) + node.get("floating_nodes", [])
    return node["id"] if node.get("focused") else next(filter(None, map(focused_node, children)), None)


def gnome_settings(schema: str) -> dict[str, str]:
    lines = ask("gsettings", "list-recursively", f"org.gnome.desktop.{schema}").decode().splitlines()
    return {key: value for _, key, value in (line.split(maxsplit=2) for line in lines)}


class Compositor:
    """The defaults stand for things that it cannot tell or do."""

    names_windows = switches_layouts = keeps_shortcuts = False

    def watch(self, seen: Callable[[float], None]) -> None:
        """From now on, follow the focus, and call `seen` with the monotonic times of input, ours included."""
        wire.watch_input(seen)

    def focus(self) -> object:
        if "SWAYSOCK" in os.environ:
            return focused_node(json.loads(ask("swaymsg", "-t", "get_tree") or "{}"))
        if "HYPRLAND_INSTANCE_SIGNATURE" in os.environ:
            return json.loads(ask("hyprctl", "-j", "activewindow") or "{}").get("address")
        return None

    def active_layouts(self, count: int) -> list[int]:
        """Return which of the keymap's layouts may be the one in use."""
        return list(range(count))

    def switch_layout(self, index: int) -> None:
        raise NotImplementedError

    def repeat_seconds(self) -> float | None:
        """Where a hotkey's release may go untold, return how soon one that is still held repeats."""
        return None


class Mutter(Compositor):
    """It names no window to us, so the focus is a count of the times that a program took it, began or ended."""

    def __init__(self, bus: Bus) -> None:
        self._bus, self._moves = bus, 0

    def watch(self, seen: Callable[[float], None]) -> None:
        fired = threading.Event()

        def follow() -> None:
            with suppress(StreamasrError):
                while self._bus.call(IDLE_MONITOR, "AddUserActiveWatch") and fired.wait():  # Each fires once.
                    fired.clear()
                    for _ in range(2):  # A lone event just after ours must not go unseen.
                        (idle_ms,) = self._bus.call(IDLE_MONITOR, "GetIdletime")
                        seen(time.monotonic() - idle_ms / 1000)
                        time.sleep(WATCH_SECONDS)

        self._bus.listen(lambda _: fired.set(), interface=IDLE_MONITOR.interface, member="WatchFired")
        self._bus.listen(self._moved, interface="org.gnome.Shell.Introspect", member="RunningApplicationsChanged")
        threading.Thread(target=follow, daemon=True).start()

    def focus(self) -> object:
        return self._moves

    def _moved(self, _: Message) -> None:
        self._moves += 1

    def active_layouts(self, count: int) -> list[int]:
        """The shell saves the user's last choice, but not each window's, nor what layout an input method brings."""
        if count <= 2:
            return [0]
        settings = gnome_settings("input-sources")
        sources, recent = (re.findall(r"\(.*?\)", settings.get(key, "")) for key in ("sources", "mru-sources"))
        if not sources or settings["per-window"] == "true" or "'ibus'" in settings["sources"]:
            return list(range(count - 1))
        return [next(sources.index(source) for source in recent + sources if source in sources) % GNOME_GROUPS]

    def repeat_seconds(self) -> float | None:
        """It tells of no release if a modifier comes up first."""
        settings = gnome_settings("peripherals.keyboard")
        if settings.get("repeat") != "true":
            return None
        return max(int(settings[key].split()[-1]) for key in ("delay", "repeat-interval")) / 1000


class KWin(Compositor):
    names_windows = switches_layouts = keeps_shortcuts = True

    def __init__(self, bus: Bus) -> None:
        self._bus, self._window, self._told = bus, "", threading.Event()

    def watch(self, seen: Callable[[float], None]) -> None:
        super().watch(seen)
        self._bus.serve("/focus", self._moved)
        name = f"streamasr{self._bus.name}"
        with tempfile.NamedTemporaryFile("w", suffix=".js", dir=os.environ.get("XDG_RUNTIME_DIR")) as script:
            print(FOCUS_SCRIPT % self._bus.name, file=script, flush=True)
            self._bus.call(SCRIPTING, "loadScript", "ss", script.name, name)
            atexit.register(self._unload, name)
            self._bus.call(SCRIPTING, "start")
            if not self._told.wait(SCRIPT_SECONDS):
                raise StreamasrError("KWin did not run the script that follows the focus")

    def _unload(self, name: str) -> None:
        with suppress(StreamasrError):
            self._bus.call(SCRIPTING, "unloadScript", "s", name)

    def _moved(self, call: Message) -> None:
        (self._window,) = call.body
        self._told.set()

    def focus(self) -> object:
        return self._window

    def active_layouts(self, count: int) -> list[int]:
        return [self._bus.call(LAYOUTS, "getLayout")[0] if count > 1 else 0]

    def switch_layout(self, index: int) -> None:
        if not self._bus.call(LAYOUTS, "setLayout", "u", index)[0]:
            raise StreamasrError("KWin would not switch the keyboard layout")


def find_compositor() -> Compositor:
    with suppress(StreamasrError):
        bus = Bus()
        for name, kind in {"org.gnome.Shell": Mutter, "org.kde.KWin": KWin}.items():
            if bus.has(name):
                return kind(bus)
        bus.close()
    return Compositor()
