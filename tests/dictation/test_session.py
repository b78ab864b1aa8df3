"""Events in, keys out, in real windows."""

import os
import shutil
import subprocess
import threading
import time
from types import SimpleNamespace

import psutil
import pytest

from streamasr.client import Client, Lease
from streamasr.dictation.desktops import find_desktop
from streamasr.dictation.desktops.base import TEXT
from streamasr.dictation.keys import parse_chord
from streamasr.dictation.session import Session
from streamasr.errors import StreamasrError
from streamasr.protocol import Partial, Speech
from streamasr.settings import Settings
from tests.dictation.utterances import final, words
from tests.support import until


class Dictation:
    def __init__(self, **changes):
        settings, self.notices = Settings(**changes), []
        self.desktop = find_desktop(settings)
        self.handle = Session(settings, self.desktop, Lease(Client()), self.notices.append).handle

    def begins(self):
        self.handle(Speech(1, True, 0))

    def ends(self, text, **fields):
        self.handle(final(text, **fields))

    def says(self, *texts, **fields):
        for text in texts:
            self.begins()
            self.ends(text, **fields)


def xdotool(*arguments):
    subprocess.run(["xdotool", *arguments], check=True)


@pytest.mark.parametrize(
    ("spoken", "typed"),
    [
        (["One.", "Two?", "Three."], "One. Two? Three. "),
        (["Dear Anna, comma, new line, thanks.", "Exclamation mark."], "Dear Anna,\nThanks! "),
        (["The trial period ended.", "I agree period."], "The trial period ended. I agree. "),
        (["Add a comma to the new line of text."], "Add a comma to the new line of text. "),
        (["She said open quote no close quote, new paragraph."], 'She said "no"\n\n'),
        (["Type literal comma.", "Literal scratch that."], "Type comma. Scratch that. "),
        (["Keep.", "Drop this.", "And this.", "Scratch that.", "Scratch that."], "Keep. "),
        (["One two three.", "Delete two words.", "Delete the last word.", "Delete ten words.", "Go."], "Go. "),
        (["Spell capital a b c.", "Start spelling.", "X ray.", "Dot one.", "Stop spelling."], "Abc x.1 "),
        (["Press on regardless.", "Press tab.", "Press control b two times."], "Press on regardless. \t\2\2"),
        (["Send it.", "Scratch that."], "\7\n"),
    ],
    ids=range(11),
)
def test_spoken_commands(xterm, spoken, typed):
    window = xterm()
    Dictation(commands={"Send it!": "ctrl+g enter"}).says(*spoken)
    window.shows(typed, 3)


def test_a_correction_retypes_only_from_where_the_text_changes(terminal):
    window, dictation = terminal(), Dictation()
    dictation.says("We meet on Thursday at noon.", "Replace Thursday with Friday.")
    window.shows("We meet on Friday at noon. ")
    assert len(window.keys) == len("We meet on Thursday at noon. " + "Thursday at noon. " + "Friday at noon. ")


def test_a_correction_that_finds_nothing_says_so_and_presses_no_key(xterm, capsys):
    window, dictation = xterm(), Dictation()
    dictation.says("Ours.")
    time.sleep(0.2)
    xdotool("type", "theirs ")
    until(lambda: dictation.desktop.touches)
    dictation.says("Delete ours.", "End.")
    window.shows("Ours. theirs End. ")
    assert window.keys == window.text
    assert "found no such words" in dictation.notices[0]
    assert "found no such words" in capsys.readouterr().err


def test_the_favoured_commands_follow_the_language(xterm):
    window, sent = xterm(), []
    lease = SimpleNamespace(command=lambda _, settings: sent.append(settings["favour"]))
    session = Session(Settings(language="en"), find_desktop(Settings()), lease, print)
    for text, language in ("Hello.", "en"), ("Wie geht es.", "de"), ("Fragezeichen.", "de"), ("Yes.", "en"):
        session.handle(final(text, language=language))
    window.shows("Hello. Wie geht es? Yes. ")
    assert [("komma" in phrases, "comma" in phrases) for phrases in sent] == [(True, False), (False, True)]


def test_a_continued_sentence_is_repaired_with_the_fewest_backspaces(terminal):
    window, dictation = terminal(), Dictation()
    dictation.says("It costs 20.")
    dictation.says("five dollars.", continues=True, joined=["costs", "$25.", "", ""])
    window.shows("It costs $25. ")
    assert len(window.keys) == len("It costs 20. ") + len("20. ") + len("$25. ")


def test_a_sentence_that_continues_a_command_mends_nothing(xterm):
    window, dictation = xterm(), Dictation()
    dictation.says("Buy something new.", "Line up.", "Oops.", "Scratch that.")
    dictation.says("now.", continues=True, joined=["Scratch", "that", "now."])
    window.shows("Buy something new. Line up. Now. ")


def test_live_words_are_corrected_or_withdrawn(xterm):
    window, dictation = xterm(), Dictation(live=True)
    for text, typed in ("We should write it.", "We should write it. "), ("", "We should write it. "):
        dictation.begins()
        dictation.handle(Partial(1, words("We should right it"), 3, "", 0, 0))
        until(lambda: window.text.endswith("We should right "))
        dictation.ends(text)
        window.shows(typed)


def test_text_stays_out_of_a_window_that_took_the_focus(terminal, capsys):
    first, dictation = terminal(), Dictation()
    dictation.says("Here.")
    dictation.begins()
    second = terminal("second")
    dictation.ends("Not there.")
    dictation.says("Scratch that.", "There.")
    second.shows("There. ")
    assert (first.keys, second.keys, capsys.readouterr().out) == ("Here. ", "There. ", "Not there.\n")
    assert "focus" in dictation.notices[0]


def test_what_the_user_typed_is_never_erased(xterm):
    window, dictation = xterm(), Dictation()
    dictation.says("Ours.")
    time.sleep(0.2)
    xdotool("type", "theirs ")
    until(lambda: dictation.desktop.touches)
    dictation.says("Scratch that.")
    dictation.says("more.", continues=True, joined=["Ours", "more."])
    window.shows("Ours. theirs More. ")


def test_remote_speech_and_control_characters_are_not_typed(xterm):
    window, dictation = xterm(), Dictation()
    dictation.says("Remote.", stream="kitchen")
    dictation.says("A\nb\x1b.")
    window.shows("A b . ")


@pytest.mark.parametrize("layout", ["us", "fr", "de"])
def test_the_exact_characters_arrive_under_any_layout(xterm, layout):
    subprocess.run(["setxkbmap", layout], check=True)
    window, text = xterm(), "Zoë's café: quiz, größer, 25% y?"
    Dictation().says(text)
    window.shows(text + " ", 5)


def test_a_busy_window_gets_the_characters_that_the_layout_lacks(xterm):
    window, text = xterm(), "Größe, École, Привет."
    (terminal,) = (child for child in psutil.Process().children() if child.name() == "xterm")
    terminal.suspend()
    try:
        Dictation().says(text)
    finally:
        terminal.resume()
    window.shows(text + " ")


def test_more_such_characters_arrive_than_there_are_spare_keys(xterm):
    window, text = xterm(), "Съешь же ещё этих мягких французских булок, да выпей чаю."
    Dictation().says(text)
    window.shows(text + " ")


def test_a_held_modifier_fires_no_shortcut(xterm):
    window, dictation = xterm(), Dictation()
    xdotool("keydown", "ctrl")
    threading.Timer(0.5, xdotool, ["keyup", "ctrl"]).start()
    dictation.says("Quit.")
    window.shows("Quit. ")


def test_pasting_puts_the_clipboard_back(terminal):
    window = terminal()
    dictation = Dictation(paste="ctrl+shift+v" if "WAYLAND_DISPLAY" in os.environ else "ctrl+v")
    for clip in ("image/png", b"\x89PNG\0"), (TEXT, b"mine\n"):
        dictation.desktop.write_clipboard(clip)
        until(lambda clip=clip: (dictation.desktop.read_clipboard() or "  ")[1] == clip[1])
        dictation.says("Café.")
        until(lambda clip=clip: (dictation.desktop.read_clipboard() or "  ")[1] == clip[1], 5)
    window.shows("Café. Café. ")


def test_the_hotkey_is_taken_and_reports_one_press_however_long_it_is_held(xterm):
    window, moves = xterm(), []
    Dictation().desktop.on_hotkey(parse_chord("ctrl+alt+d"), moves.append)
    xdotool("keydown", "ctrl+alt+d", "sleep", "1", "keyup", "d", "keyup", "ctrl+alt")
    until(lambda: len(moves) == 2)
    assert (moves, window.keys) == ([True, False], "")


def test_a_locked_screen_gets_no_keys(xterm, spawn, tmp_path, capsys):
    window, dictation = xterm(), Dictation()
    locker = spawn(shutil.copy(shutil.which("sleep"), tmp_path / "swaylock"), "60")
    dictation.says("Secret.")
    locker.kill()
    locker.wait()
    dictation.says("Open.")
    window.shows("Open. ")
    assert "Secret" not in capsys.readouterr().out


def test_a_compositor_that_cannot_be_typed_on_gets_advice(monkeypatch, runtime):
    monkeypatch.setenv("WAYLAND_DISPLAY", str(runtime / "none"))
    monkeypatch.setenv("YDOTOOL_SOCKET", str(runtime / "none"))
    with pytest.raises(StreamasrError, match="On GNOME or KDE, install"):
        find_desktop(Settings())
