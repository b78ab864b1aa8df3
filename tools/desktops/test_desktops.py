"""Dictation under real GNOME and Plasma, with their own portals and dialogs. See docs/desktops.md."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from jeepney import message_bus

from streamasr.audio.files import SAMPLE
from streamasr.dictation.desktops import choose_desktop, find_desktop
from streamasr.dictation.desktops.portals import remembers_permission
from streamasr.dictation.keys import parse_chord
from streamasr.dictation.typist import Typist
from streamasr.errors import StreamasrError
from streamasr.settings import Settings
from tests.support import STREAMASR, RunningDaemon, speech, streamasr, until
from tools.desktops.sessions import Gnome, Plasma

BIND_F9 = """
from streamasr.dictation.desktops import choose_desktop, parse_chord
choose_desktop().on_hotkey(parse_chord("f9"), print)
"""
LAYOUTS = ["fr", "ru", "us+dvorak"]
ANY = "Zoë said «Привет», Ελένη 日本語 😀 and ŉ. "


@pytest.fixture(scope="module", params=["gnome", "plasma", "plasma with ibus"])
def session(request):
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        session = (Gnome if request.param == "gnome" else Plasma)(Path(home), patch)
        session.ibus = request.param != "plasma"
        try:
            session.start(LAYOUTS)
            session.desktop = session.allowing(lambda: find_desktop(Settings()), session.allow_keyboard)
            yield session
        finally:
            session.end()


def test_any_character_arrives_through_ibus_and_is_corrected(session, capsys):
    if not session.ibus:
        pytest.skip("needs IBus")
    window, typist = session.window(), Typist(session.desktop, None)
    engine = subprocess.run(["ibus", "engine"], capture_output=True).stdout
    for text in ANY * 8, ANY + "Ещё\n\nmore ", ANY + "Ещё\n", ANY + "Ещё раз":
        typist.show(text)
        window.shows(text, 5)
    until(lambda: subprocess.run(["ibus", "engine"], capture_output=True).stdout == engine, 3)
    assert not capsys.readouterr().err


def test_many_short_texts_arrive_whole(session):
    window = session.window()
    for number in range(30):
        session.desktop.type(f"{number} ")
    window.shows("".join(f"{number} " for number in range(30)), 5)


def test_a_busy_window_gets_a_correction_in_order(session):
    window, typist = session.window(), Typist(session.desktop, None)
    typist.show("It costs 20. ")
    window.shows("It costs 20. ")
    window.process.send_signal(signal.SIGSTOP)
    threading.Timer(1, window.process.send_signal, [signal.SIGCONT]).start()
    typist.show("It costs $25. ")
    window.shows("It costs $25. ", 5)


def test_a_window_with_no_input_method_gets_keys_in_each_layout(session):
    window, typist = session.window(ibus=False), Typist(session.desktop, None)
    for text in "Zoë a payé 25 € à l'hôtel @ {quiz}? ", "Привет, ёжик № 5! ", "The lazy quick fox; ":
        typist.window = session.desktop.focus()
        typist.show(typist.typed + text)
        window.shows(typist.typed, 5)
        session.next_layout()


def test_what_no_layout_has_is_refused_before_anything_is_erased(session):
    window, typist = session.window(ibus=False), Typist(session.desktop, None)
    typist.show("Keep this")
    with pytest.raises(StreamasrError, match="layout"):
        typist.show("Keep 日本語")
    time.sleep(0.5)
    window.shows("Keep this", 5)


def test_plasma_borrows_the_other_layouts(session):
    if session.name != "KDE":
        pytest.skip("only KWin lets us switch layouts")
    window = session.window(ibus=False)
    Typist(session.desktop, None).show("Zoë: Привет, café Жизнь")
    time.sleep(0.3)
    session.tap("q")
    window.shows("Zoë: Привет, café Жизнь" + "a", 5)


def test_a_chord_is_the_one_that_was_named_in_each_layout(session):
    window = session.window(ibus=False)
    for _ in LAYOUTS:
        session.desktop.type("123")
        window.shows("123", 5)
        for chord in "ctrl+a", "delete":
            session.desktop.press(parse_chord(chord))
        window.shows("", 5)
        session.next_layout()


def test_text_stays_out_of_a_window_that_took_the_focus(session):
    first, typist = session.window(), Typist(session.desktop, None)
    typist.show("Here. ")
    first.shows("Here. ")
    second = session.window()
    with pytest.raises(StreamasrError, match="focus"):
        typist.show("There. ")
    assert (first.text, second.text) == ("Here. ", "")


def test_the_users_keys_and_clicks_are_seen_and_ours_are_not(session):
    window, desktop = session.window(), session.desktop
    desktop.touches.clear()
    typist = Typist(desktop, None)
    for text in "One two. ", "One\nthree. ":
        typist.show(text)
        window.shows(text)
    time.sleep(0.5)
    assert not desktop.touches
    for touch in (lambda: session.tap("left")), (lambda: session.click(400, 300)):
        touch()
        until(lambda: desktop.touches, 3)
        time.sleep(0.5)
        desktop.touches.clear()


def test_held_modifiers_are_seen_through_ibus(session):
    if not session.ibus:
        pytest.skip("needs IBus")
    session.window()
    session.keys("+ctrl", 0.3)
    held = session.desktop.modifiers_held()
    session.keys("-ctrl", 0.3)
    assert (held, session.desktop.modifiers_held()) == (True, False)
    session.keys("+alt", "+tab", "-tab", 0.3, "-alt", 0.5)
    assert not session.desktop.modifiers_held()


def test_permission_is_asked_once(session):
    if not remembers_permission():
        pytest.skip("this portal cannot remember")
    window = session.window()
    for count in 1, 2:
        session.allowing(lambda: find_desktop(Settings()), lambda: time.sleep(1)).type("x")
        window.shows("x" * count, 5)


def test_typing_goes_on_after_the_portal_restarts(session):
    if not remembers_permission():
        pytest.skip("this portal cannot remember")
    window, typist = session.window(ibus=False), Typist(session.desktop, None)
    typist.show("1")
    window.shows("1", 5)
    (portal,) = session.bus.call(message_bus, "GetConnectionUnixProcessID", "s", "org.freedesktop.portal.Desktop")
    os.kill(portal, signal.SIGTERM)
    time.sleep(1)
    typist.show("12")
    window.shows("12", 5)


def test_the_hotkey_is_asked_for_once(session):
    if not remembers_permission():
        pytest.skip("needs the GlobalShortcuts portal")
    first = session.spawn(sys.executable, "-c", BIND_F9)
    assert session.allowing(first.wait, session.allow_hotkey) == 0
    moves = []
    session.allowing(lambda: choose_desktop().on_hotkey(parse_chord("f9"), moves.append), lambda: None)
    session.window()
    session.tap("f9")
    until(lambda: moves == [True, False], 3)


def test_speech_is_typed_by_the_command_with_push_to_talk(session, monkeypatch):
    if not remembers_permission():
        pytest.skip("needs the GlobalShortcuts portal")
    monkeypatch.setenv("XDG_CACHE_HOME", session.users_cache)
    assert streamasr("transcribe", SAMPLE).returncode == 0  # The first run fetches the model and compiles the kernels.
    daemon = RunningDaemon("--input", "-")
    with daemon.process, ExitStack() as stack:
        stack.callback(daemon.process.kill)
        daemon.reaches("listening")
        stack.callback(session.spawn(*STREAMASR, "dictate", "--hotkey", "ctrl+alt+g", "--push-to-talk").terminate)
        session.allowing(lambda: daemon.reaches("paused"), session.allow_hotkey)
        window = session.window()
        for clip in "question", "light", "scratch":
            session.keys("+ctrl", "+alt", "+g")
            daemon.reaches("listening").hears(speech(clip))
            session.keys(1, "-g", "-alt", "-ctrl")
            daemon.reaches("paused")
            window.shows("Where did you put the keys? " + "Turn on the kitchen light. " * (clip == "light"))


def test_the_hotkey_goes_down_and_up_once_however_it_is_held(session):
    if not remembers_permission():
        with pytest.raises(StreamasrError, match="bind `streamasr ctl toggle`"):
            choose_desktop().on_hotkey(parse_chord("ctrl+alt+f"), print)
        return
    desktop, moves = session.desktop, []
    session.allowing(lambda: desktop.on_hotkey(parse_chord("ctrl+alt+f"), moves.append), session.allow_hotkey)
    window, focus = session.window(), desktop.focus()
    for seconds, release in (0.1, "f alt ctrl"), (2, "f alt ctrl"), (0.1, "ctrl alt f"):
        moves.clear()
        session.keys("+ctrl", "+alt", "+f", seconds)
        until(lambda: moves, 3)
        assert moves == [True]
        session.keys(*(f"-{name}" for name in release.split()))
        until(lambda: not desktop.modifiers_held(), 3)
        assert moves == [True, False]
    assert (window.text, desktop.focus()) == ("", focus)
