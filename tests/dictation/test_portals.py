"""A stand-in portal, whose keys reach a real window through a real compositor. tools/desktops has GNOME and KDE."""

import stat
import subprocess
import time

import pytest

from streamasr.dictation.desktops import emulated, find_desktop
from streamasr.dictation.desktops.base import TEXT
from streamasr.dictation.desktops.wayland import Hotkey
from streamasr.dictation.keys import parse_chord
from streamasr.dictation.typist import Typist
from streamasr.doctor import Doctor
from streamasr.errors import StreamasrError
from streamasr.settings import Settings
from tests.dictation.portal import Portal
from tests.support import needs, until

BUS = """<busconfig><listen>unix:path={}</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"""
ASCII = "".join(map(chr, range(32, 127)))


@pytest.fixture
def portal(spawn, runtime, monkeypatch):
    needs("dbus-daemon")
    (runtime / "bus.conf").write_text(BUS.format(runtime / "bus"))
    daemon = spawn("dbus-daemon", f"--config-file={runtime}/bus.conf", "--print-address", stdout=subprocess.PIPE)
    monkeypatch.setenv("WAYLAND_DISPLAY", str(runtime / "none"))
    monkeypatch.setattr(emulated, "LEDS", runtime)
    monkeypatch.setattr("streamasr.dictation.desktops.portals.ENTRY_SECONDS", 0)
    return Portal(daemon.stdout.readline().decode().strip())


@pytest.mark.parametrize(
    ("layout", "variant", "text"),
    [
        ("us", "dvorak", ASCII),
        ("us", "intl", ASCII + "Zoë, señor, Ångström"),
        ("fr", "", ASCII + "Zoë a payé 25 € à l'Hôtel, ÂÊÏ"),
        ("de", "", ASCII + "Größe, café, ÄÖÜ „ja“"),
        ("pl", "", "Zażółć gęślą jaźń, ŻÓŁĆ"),
        ("cz", "", "Příliš žluťoučký kůň, ŘÁĎ"),
        ("gr", "", "Καλημέρα, Έλενα"),
        ("ru", "", "Съешь ещё этих булок, Ёж № 5!"),
    ],
    ids=lambda value: value[:6],
)
def test_the_exact_characters_arrive_with_no_clipboard(portal, keyboard_with, program, layout, variant, text):
    window = keyboard_with(layout, variant)()
    clipboard = [program(name, "") for name in ("wl-copy", "wl-paste")]
    typist = Typist(find_desktop(Settings()), None)
    typist.show(text + "123")
    typist.show(text + "\n4")
    window.shows(text + "\n4", 5)
    assert not any(calls.exists() for calls in clipboard)


def test_a_chord_is_the_one_that_was_named(portal, keyboard_with):
    window, desktop = keyboard_with("fr")(), find_desktop(Settings())
    for chord in "ctrl+a", "ctrl+w", "1", "shift+q":
        desktop.press(parse_chord(chord))
    window.shows("\x01\x171Q", 5)


def test_caps_lock_changes_no_letter(portal, keyboard_with, runtime):
    window, desktop = keyboard_with("de")(), find_desktop(Settings())
    subprocess.run(["xdotool", "key", "Caps_Lock"], check=True)
    (runtime / "input3::capslock").mkdir()
    (runtime / "input3::capslock/brightness").write_text("1\n")
    desktop.type("Schön, Émile 1!")
    window.shows("Schön, Émile 1!", 5)


@pytest.mark.parametrize(("layouts", "text"), [("us", "Keep Zoë"), ("us,ru", "1 or 2")])
def test_text_that_has_no_sure_keys_is_refused_before_anything_is_erased(portal, keyboard_with, layouts, text):
    window, typist = keyboard_with(layouts)(), Typist(find_desktop(Settings()), None)
    typist.show("1 2 3")
    sent = len(portal.keys)
    with pytest.raises(StreamasrError, match="keyboard layout"):
        typist.show(text)
    window.shows("1 2 3", 5)
    assert (len(portal.keys), typist.typed) == (sent, "1 2 3")


def test_permission_is_asked_once_and_kept_private(portal, runtime):
    for _ in range(3):
        find_desktop(Settings())
    assert portal.dialogs == ["keyboard"]
    assert stat.S_IMODE((runtime / "streamasr/keys/portal").stat().st_mode) == 0o600


@pytest.mark.parametrize("junk", [b"", b"junk", b"\xff"])
def test_a_damaged_token_means_asking_again(portal, runtime, junk):
    find_desktop(Settings())
    (runtime / "streamasr/keys/portal").write_bytes(junk)
    find_desktop(Settings())
    assert portal.dialogs == ["keyboard"] * 2


@pytest.mark.parametrize(("answer", "devices"), [(1, 1), (0, 0)])
def test_a_refusal_is_named_and_not_got_round(portal, program, answer, devices):
    portal.answer, portal.devices = answer, devices
    ydotool = program("ydotool", 'echo "<keycode>:<pressed>"')
    with pytest.raises(StreamasrError, match="permission to use the keyboard was not given"):
        find_desktop(Settings())
    assert not ydotool.exists()


def test_a_portal_that_would_ask_every_time_gives_way_to_ydotool(portal, program):
    portal.properties["version"] = 1
    program("ydotool", 'echo "<keycode>:<pressed>"')
    find_desktop(Settings())
    assert not portal.sessions


def test_typing_goes_on_after_the_desktop_ends_the_session(portal, keyboard_with):
    window, typist = keyboard_with("us")(), Typist(find_desktop(Settings()), None)
    typist.show("Before. ")
    portal.close_sessions()
    time.sleep(0.2)
    typist.show("Before. After.")
    window.shows("Before. After.", 5)
    assert portal.dialogs == ["keyboard"]


def test_the_doctor_asks_nothing_and_types_nothing(portal, keyboard_with):
    keyboard_with("us")
    assert "RemoteDesktop portal; without IBus" in Doctor(Settings()).typing()
    assert not portal.sessions


def test_the_hotkey_comes_from_the_portal_and_holds_back_typing(portal):
    desktop, moves = find_desktop(Settings()), []
    desktop.on_hotkey(parse_chord("ctrl+super+space"), moves.append)
    assert portal.shortcuts[0][1]["preferred_trigger"] == ("s", "CTRL+LOGO+space")
    portal.hotkey("Activated", "Activated", "Activated")
    until(desktop.modifiers_held, 5)
    portal.hotkey("Deactivated")
    until(lambda: not desktop.modifiers_held(), 5)
    assert moves == [True, False]


def test_a_hotkey_that_is_not_bound_gets_advice(portal):
    desktop = find_desktop(Settings())
    portal.answer = 1
    with pytest.raises(StreamasrError, match="bind `streamasr ctl toggle`"):
        desktop.on_hotkey(parse_chord("f9"), print)


def test_a_hotkey_that_stops_repeating_has_been_released():
    moves = []
    hotkey = Hotkey(moves.append, repeat_seconds=0.3)
    for _ in range(10):
        hotkey.moved(True)
        time.sleep(0.1)
    assert moves == [True]
    until(lambda: moves == [True, False], 5)


@pytest.mark.parametrize("hangs_on", ["--list-types", "--no-newline"])
def test_a_clipboard_that_cannot_be_read_in_time_is_left_alone(portal, program, monkeypatch, hangs_on):
    desktop = find_desktop(Settings())
    monkeypatch.setattr("streamasr.system.programs.TIMEOUT_SECONDS", 0.5)
    program("wl-paste", f'[ "$1" = {hangs_on} ] && exec sleep 5; echo "{TEXT}"')
    copies = program("wl-copy", "")
    with pytest.raises(StreamasrError, match="wl-paste did not finish"):
        desktop.paste("text", parse_chord("ctrl+v"))
    assert not copies.exists()
