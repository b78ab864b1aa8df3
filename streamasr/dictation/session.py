"""Follows a daemon's events and types the local microphone's speech."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress

from streamasr.client import Lease
from streamasr.dictation.commands import WAKE, Command, favoured
from streamasr.dictation.corrector import NothingToChange
from streamasr.dictation.desktops.base import Desktop
from streamasr.dictation.editor import Editor
from streamasr.dictation.keys import parse_chord
from streamasr.dictation.link import first_language
from streamasr.dictation.typist import Typist
from streamasr.errors import StreamasrError
from streamasr.language.own_words import own_entries
from streamasr.protocol import LOCAL_STREAM, Event, Final, Partial, Speech, Status
from streamasr.settings import Settings
from streamasr.system.screen import is_locked

MEMORY_SECONDS = 60
"""After this long, the cursor may have moved in ways that we cannot see, so nothing older is erased."""
HOTKEY_SECONDS = 0.5
"""A key pressed this close to a change of state is the desktop's binding for `ctl`, and moved no cursor."""
MAX_CHARACTERS = 5000
CUES = {"listening": "Listening", "paused": "Paused", "asleep": f'Asleep until you say "{WAKE}"'}
CUES |= {"no_signal": "The microphone is silent. Is it muted?", "no_device": "The microphone is gone"}


class Session:
    def __init__(self, settings: Settings, desktop: Desktop, lease: Lease, notify: Callable[[str], None]) -> None:
        self._settings, self._desktop, self._lease, self._notify = settings, desktop, lease, notify
        self._typist = Typist(desktop, parse_chord(settings.paste) if settings.paste else None)
        self._editor = Editor(settings, self._tell, self._own_names)
        self._state = self._run = ""
        self._language = first_language(settings)
        self._changes: list[float] = []
        self._typed_at = 0.0
        self._interrupted = False

    def handle(self, event: Event) -> None:
        if event.stream != LOCAL_STREAM:
            return
        match event:
            case Status():
                self._follow(event)
            case Speech(active=True):
                self._begin()
            case Partial() if event.stable and not self._desktop.modifiers_held():
                with suppress(StreamasrError):  # The final will meet the same trouble, and report it.
                    self._type_partial(event)
            case Final():
                try:
                    self._type_final(event)
                except NothingToChange as error:
                    print(f"streamasr: nothing was changed: {error}", file=sys.stderr)
                    self._notify(f"Nothing was changed: {error}.")
                except StreamasrError as error:
                    self._forget()
                    self._keep(event, error)
                self._favour(event)

    def _follow(self, status: Status) -> None:
        if status.state not in ("loading", "stopped") and status.run != self._run:
            self._run, self._language = status.run, first_language(self._settings)
            self._forget()
        if status.state != self._state:
            self._state, self._changes = status.state, [*self._changes[-8:], time.monotonic()]
            if self._settings.cues and status.state in CUES:
                self._notify(CUES[status.state])

    def _favour(self, final: Final) -> None:
        """Have the search favour the commands of the language that is being spoken."""
        if final.words and (language := final.language or "en") != self._language:
            self._language = language
            try:
                self._lease.command("reload", settings={"favour": [*self._settings.favour, *favoured(language)]})
            except StreamasrError as error:
                print(f"streamasr: commands may be heard less well: {error}", file=sys.stderr)

    def _own_names(self) -> list[str]:
        with suppress(StreamasrError):  # The daemon reports a mistake in the file.
            return [entry.written for entry in own_entries()] if self._settings.own_words else []
        return []

    def _forget(self) -> None:
        self._editor.forget()
        self._typist.typed = ""

    def _was_touched(self) -> bool:
        """Whether the user has typed or clicked since we last asked."""
        touches, self._desktop.touches = self._desktop.touches, []
        return any(all(abs(touch - change) > HOTKEY_SECONDS for change in self._changes) for touch in touches)

    def _begin(self) -> None:
        window, stale = self._desktop.focus(), time.monotonic() - self._typed_at > MEMORY_SECONDS
        if self._was_touched() or window != self._typist.window or stale or len(self._typist.typed) > MAX_CHARACTERS:
            self._forget()
        self._typist.window, self._interrupted = window, False

    def _check_cursor(self) -> None:
        """Once the user has moved on, only text that needs no correction of ours can be typed."""
        if self._was_touched():
            self._interrupted |= self._typist.typed != self._editor.text
            self._forget()
        if self._interrupted:
            raise StreamasrError("the keyboard or mouse was used in mid-sentence")
        if is_locked():
            self._lease.client.command("pause")  # This outlasts the dictation.
            raise StreamasrError("the screen is locked")

    def _type_partial(self, partial: Partial) -> None:
        """A line break waits for the final, since in a chat window it cannot be taken back."""
        text, typed = self._editor.preview(partial), self._typist.typed
        if text and not typed.startswith(text) and "\n" not in text[len(typed) :]:
            self._check_cursor()
            self._typist.show(text)

    def _type_final(self, final: Final) -> None:
        if not final.words and self._typist.typed == self._editor.text:
            return
        self._check_cursor()
        try:
            command = self._editor.take(final)
        finally:
            self._typist.show(self._editor.text)
            self._typed_at = time.monotonic()
        if command:
            self._obey(command)

    def _obey(self, command: Command) -> None:
        if command.kind == "sleep":
            self._lease.command("sleep", until=WAKE)
        else:
            for chord in command.chords:
                self._typist.press(chord, command.number)
            self._forget()

    def _tell(self, message: str) -> None:
        print(message, flush=True)
        self._notify(message)

    def _keep(self, final: Final, error: StreamasrError) -> None:
        print(f"streamasr: not typed: {error}", file=sys.stderr)
        if final.text and not is_locked():
            print(final.text, flush=True)
            self._notify(f"Not typed, because {error}. `streamasr subscribe final --replay` shows the text.")
