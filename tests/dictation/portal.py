"""A stand-in for xdg-desktop-portal on a real bus. It holds each call to the interface that the portal publishes."""

import threading
import uuid
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import pytest
from jeepney import DBusAddress, HeaderFields, MessageType, message_bus, new_error, new_method_return, new_signal
from jeepney.io.blocking import open_dbus_connection
from Xlib import X, display
from Xlib.ext import xtest

INTERFACES, PREFIX = Path("/usr/share/dbus-1/interfaces"), "org.freedesktop.portal"
ROOT = "/org/freedesktop/portal/desktop"


def published(interface, member, direction):
    (found,) = ElementTree.parse(INTERFACES / f"{interface}.xml").iterfind(f".//*[@name='{member}']")
    return "".join(arg.get("type") for arg in found.iter("arg") if arg.get("direction", "out") == direction)


class Portal:
    """Keys go to the X display. `answer` is the user's to each dialog, and `dialogs` names those that were shown."""

    def __init__(self, address):
        if not (INTERFACES / f"{PREFIX}.GlobalShortcuts.xml").exists():
            pytest.skip("needs xdg-desktop-portal-dev")
        self.properties = {"version": 2, "AvailableDeviceTypes": 7}
        self.answer, self.devices, self.dialogs, self.keys, self.shortcuts = 0, 1, [], [], []
        self.sessions, self._token, self._signatures, self._display = {}, None, {}, None
        self._link = open_dbus_connection(address)
        self._link.send_and_get_reply(message_bus.RequestName(f"{PREFIX}.Desktop"))
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        with suppress(ConnectionError), self._link:
            while call := self._link.receive():
                if call.header.message_type is MessageType.method_call:
                    try:
                        self._dispatch(call)
                    except (AssertionError, OSError, KeyError, ValueError) as error:
                        self._link.send(new_error(call, f"{PREFIX}.Error.Failed", "s", (repr(error),)))

    def _dispatch(self, call):
        fields = call.header.fields
        interface, member = fields[HeaderFields.interface], fields[HeaderFields.member]
        if member == "Get":
            return self._link.send(new_method_return(call, "v", (("u", self.properties[call.body[1]]),)))
        if (interface, member) not in self._signatures:
            self._signatures[interface, member] = published(interface, member, "in")
        assert fields[HeaderFields.signature] == self._signatures[interface, member]
        sender = fields[HeaderFields.sender]
        if member == "NotifyKeyboardKeycode":
            self._key(*call.body)
            return self._link.send(new_method_return(call))
        options, caller = {name: value for name, (_, value) in call.body[-1].items()}, sender[1:].replace(".", "_")
        if member == "CreateSession":
            handle = f"{ROOT}/session/{caller}/{options['session_handle_token']}"
            self.sessions[handle] = {"sender": sender, "interface": interface}
            response = 0, {"session_handle": ("s", handle)}
        else:
            response = getattr(self, member)(self.sessions[call.body[0]], options, *call.body[1:-1])
        request = f"{ROOT}/request/{caller}/{options['handle_token']}"
        self._emit(sender, request, "Request", "Response", *response)  # It may come before the reply.
        return self._link.send(new_method_return(call, "o", (request,)))

    def _emit(self, to, path, portal, member, *body):
        interface = f"{PREFIX}.{portal}"
        signal = new_signal(DBusAddress(path, interface=interface), member, published(interface, member, "out"), body)
        signal.header.fields[HeaderFields.destination] = to
        self._link.send(signal)

    def SelectDevices(self, session, options):
        assert options["types"] == 1
        uuid.UUID(options.get("restore_token", uuid.uuid4().hex))
        session |= options
        return 0, {}

    def Start(self, session, options, parent):
        if session.get("restore_token", "none") != self._token:
            self.dialogs.append("keyboard")
            if self.answer:
                return self.answer, {}
        session["devices"], results = self.devices, {"devices": ("u", self.devices)}
        if session.get("persist_mode") == 2 and self.properties["version"] >= 2:
            self._token = str(uuid.uuid4())
            results["restore_token"] = "s", self._token
        return 0, results

    def BindShortcuts(self, session, options, shortcuts, parent):
        self.dialogs.append("hotkey")
        self.shortcuts = [] if self.answer else shortcuts
        bound = [(name, {"trigger_description": details["preferred_trigger"]}) for name, details in self.shortcuts]
        return self.answer, {"shortcuts": ("a(sa{sv})", bound)}

    def _key(self, handle, options, code, state):
        assert self.sessions[handle]["devices"] & 1
        self._display = self._display or display.Display()
        self.keys.append((code, state))
        xtest.fake_input(self._display, X.KeyPress if state else X.KeyRelease, code + 8)
        self._display.sync()

    def hotkey(self, *signals):
        for handle, session in self.sessions.items():
            for signal in signals if session["interface"].endswith("GlobalShortcuts") else ():
                self._emit(session["sender"], ROOT, "GlobalShortcuts", signal, handle, self.shortcuts[0][0], 0, {})

    def close_sessions(self):
        while self.sessions:
            handle, session = self.sessions.popitem()
            self._emit(session["sender"], handle, "Session", "Closed", {})
