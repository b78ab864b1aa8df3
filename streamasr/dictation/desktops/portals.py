"""The desktop portals that lend a keyboard and a hotkey, with the user's permission."""

import secrets
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any
from uuid import UUID

import platformdirs
from jeepney import DBusAddress, Message

from streamasr.dictation.desktops.base import Keyboard
from streamasr.dictation.keys import KEYS, Chord
from streamasr.errors import StreamasrError
from streamasr.keys import key_folder
from streamasr.outputs import Outputs
from streamasr.system.dbus import Bus, member

APP_ID = "streamasr.Dictation"
DESKTOP_ENTRY = b"""\
[Desktop Entry]
Type=Application
Name=streamasr
Exec=true
Icon=audio-input-microphone
NoDisplay=true
"""
DESKTOP = DBusAddress("/org/freedesktop/portal/desktop", "org.freedesktop.portal.Desktop")
REGISTRY = DESKTOP.with_interface("org.freedesktop.host.portal.Registry")
REMOTE_DESKTOP = DESKTOP.with_interface("org.freedesktop.portal.RemoteDesktop")
GLOBAL_SHORTCUTS = DESKTOP.with_interface("org.freedesktop.portal.GlobalShortcuts")
SUCCESS, CANCELLED, ENDED = 0, 1, 2
KEYBOARD, UNTIL_REVOKED = 1, 2
NOTICE_SECONDS, DIALOG_SECONDS = 2, 600
ENTRY_SECONDS = 1
"""The portal learns of a new desktop entry by watching the folder."""
KEY_SECONDS = 0.001
"""A window that is sent keys faster than it reads them is disconnected."""
TRIGGER_NAMES = {"ctrl": "CTRL", "shift": "SHIFT", "alt": "ALT", "super": "LOGO"}
Options = dict[str, tuple[str, object]]


def portal_property(portal: DBusAddress, name: str) -> int:
    """Return 0 where the desktop has no such portal."""
    with suppress(StreamasrError), Bus() as bus:
        return bus.get(portal, name)
    return 0


def remembers_permission() -> bool:
    return portal_property(REMOTE_DESKTOP, "version") >= 2


def register(bus: Bus) -> None:
    """Unless it is told our name, the portal files permissions under the terminal's. The name needs a desktop entry."""
    entry = platformdirs.user_data_path("applications") / f"{APP_ID}.desktop"
    if not entry.exists():
        Outputs().write(entry, DESKTOP_ENTRY)
        time.sleep(ENTRY_SECONDS)
    with suppress(StreamasrError):  # Before version 1.20, and in a sandbox, there is no registry.
        bus.call(REGISTRY, "Register", "sa{sv}", APP_ID, {})


class PortalSession:
    """It lasts as long as its own connection. `purpose` completes "permission to"."""

    def __init__(self, portal: DBusAddress, purpose: str) -> None:
        self._portal, self._purpose = portal, purpose
        self.bus = Bus()
        self._responses = SimpleQueue[tuple[int, Options]]()
        register(self.bus)
        self.bus.listen(self._respond, interface="org.freedesktop.portal.Request", member="Response")
        self.bus.listen(lambda _: self._end(), interface="org.freedesktop.portal.Session", member="Closed")
        self.bus.listen(self._owner_changed, interface="org.freedesktop.DBus", member="NameOwnerChanged")
        self.handle = self._request("CreateSession", "", session_handle_token=("s", "dictation"))["session_handle"]

    def _respond(self, signal: Message) -> None:
        self._responses.put(signal.body)

    def _owner_changed(self, signal: Message) -> None:
        name, before, _ = signal.body
        if name == DESKTOP.bus_name and before:
            self._end()

    def _end(self) -> None:
        self._responses.put((ENDED, {}))
        self.bus.close()

    def _response(self) -> tuple[int, Options]:
        with suppress(Empty):
            return self._responses.get(timeout=NOTICE_SECONDS)
        print(f"streamasr: waiting for permission to {self._purpose}: see the desktop's dialog", file=sys.stderr)
        with suppress(Empty):
            return self._responses.get(timeout=DIALOG_SECONDS)
        return CANCELLED, {}

    def _request(self, method: str, signature: str, *arguments: object, **options: object) -> dict[str, Any]:
        options["handle_token"] = "s", f"streamasr{secrets.token_hex(8)}"
        self.bus.call(self._portal, method, f"{signature}a{{sv}}", *arguments, options)
        status, results = self._response()
        # GNOME 48.0 binds shortcuts, and then answers with a status that it never set.
        if status != SUCCESS and "shortcuts" not in results:
            self.bus.close()
            outcome = "was not given" if status == CANCELLED else f"could not be had: the portal's {method} failed"
            raise StreamasrError(f"permission to {self._purpose} {outcome}")
        return {name: value for name, (_, value) in results.items()}

    def request(self, method: str, signature: str = "", *arguments: object, **options: object) -> dict[str, Any]:
        """Call a method whose results come later, perhaps after a dialog."""
        return self._request(method, f"o{signature}", self.handle, *arguments, **options)


class RemoteKeyboard(Keyboard):
    """It sends codes, because mutter and KDE drop in silence a keysym that the layout lacks."""

    name = "the RemoteDesktop portal"

    def __init__(self) -> None:
        if not portal_property(REMOTE_DESKTOP, "AvailableDeviceTypes") & KEYBOARD:
            raise StreamasrError("no RemoteDesktop portal offers a keyboard")
        self._session: PortalSession | None = None

    def open(self) -> None:
        """GNOME ends the session whenever the screen locks. Each token restores the permission once."""
        if self._session and not self._session.bus.closed:
            return
        session, token = PortalSession(REMOTE_DESKTOP, "use the keyboard"), key_folder() / "portal"
        options: Options = {"types": ("u", KEYBOARD), "persist_mode": ("u", UNTIL_REVOKED)}
        with suppress(OSError, ValueError):  # The portal fails on a token that is no UUID.
            options["restore_token"] = "s", str(UUID(token.read_text()))
        session.request("SelectDevices", "", **options)
        granted = session.request("Start", "s", "")
        if not granted.get("devices", 0) & KEYBOARD:
            session.bus.close()
            token.unlink(missing_ok=True)
            raise StreamasrError("permission to use the keyboard was not given: allow remote interaction")
        Outputs(overwrite=True).write(token, granted.get("restore_token", "").encode(), private=True)
        self._session = session

    def send(self, events: list[tuple[int, bool]]) -> None:
        if not (session := self._session):
            raise StreamasrError("there is no permission to use the keyboard")
        try:
            for code, down in events:
                session.bus.call(REMOTE_DESKTOP, "NotifyKeyboardKeycode", "oa{sv}iu", session.handle, {}, code, down)
                time.sleep(KEY_SECONDS)
        except StreamasrError as error:
            session.bus.close()  # The compositor releases any key that is still down.
            raise StreamasrError(f"the desktop took the keyboard back ({error})") from error


def bind_shortcut(chord: Chord, changed: Callable[[bool], None], rebind: bool) -> None:
    """The desktop has the last word on the keys, and remembers them by the shortcut's id, so that names the chord."""
    trigger = "+".join([*(TRIGGER_NAMES[name] for name in chord.modifiers), KEYS[chord.key].keysym])
    name = f"dictate-{trigger}"
    session = PortalSession(GLOBAL_SHORTCUTS, "take the hotkey")

    def moved(signal: Message) -> None:
        if signal.body[1] == name:
            changed(member(signal) == "Activated")

    for signal in "Activated", "Deactivated":
        session.bus.listen(moved, interface=GLOBAL_SHORTCUTS.interface, member=signal)
    bound = {} if rebind else dict(session.request("ListShortcuts").get("shortcuts", []))
    if name not in bound:
        wanted = [(name, {"description": ("s", "Dictate"), "preferred_trigger": ("s", trigger)})]
        bound = dict(session.request("BindShortcuts", "a(sa{sv})s", wanted, "").get("shortcuts", []))
    if name not in bound:
        session.bus.close()
        raise StreamasrError("the desktop did not take the hotkey")
    if not bound[name].get("trigger_description", ("s", ""))[1]:
        print("streamasr: the hotkey has no keys yet: choose them in the desktop's settings", file=sys.stderr)
