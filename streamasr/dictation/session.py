"""Follows a daemon's events and types the local microphone's speech."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress

from streamasr.client import Lease
from streamasr.dictation.commands import WAKE, Command, Commands
from streamasr.dictation.desktops.base import Desktop
from streamasr.dictation.document import Document
from streamasr.dictation.keys import parse_chord
from streamasr.dictation.prose import LITERAL
from streamasr.dictation.spelling import is_spelled, spell
from streamasr.dictation.typist import Typist
from streamasr.errors import StreamasrError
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
        self._commands, self._document = Commands(settings.commands), Document(settings.capitals)
        self._state = self._run = ""
        self._changes: list[float] = []
        self._typed_at, self._joinable = 0.0, 0
        self._spelling = self._interrupted = False

    def handle(self, event: Event) -> None:
        if event.stream != LOCAL_STREAM:
            return
        match event:
            case Status():
                self._follow(event)
            case Speech(active=True):
                self._begin()
            case Partial() if event.stable and not (self._spelling or self._desktop.modifiers_held()):
                with suppress(StreamasrError):  # The final will meet the same trouble, and report it.
                    self._type_partial(event)
            case Final():
                try:
                    self._type_final(event)
                except StreamasrError as error:
                    self._forget()
                    self._keep(event, error)

    def _follow(self, status: Status) -> None:
        if status.state not in ("loading", "stopped") and status.run != self._run:
            self._run = status.run
            self._forget()
        if status.state != self._state:
            self._state, self._changes = status.state, [*self._changes[-8:], time.monotonic()]
            if self._settings.cues and status.state in CUES:
                self._notify(CUES[status.state])

    def _forget(self) -> None:
        self._document, self._typist.typed = Document(self._settings.capitals), ""
        self._joinable = 0

    def _joined(self, event: Partial | Final) -> list[str]:
        """A sentence can be mended only as far back as its words were typed, and not taken as a command."""
        return event.joined if len(event.joined) - len(event.words) <= self._joinable else []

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
            self._interrupted |= self._typist.typed != self._document.text
            self._forget()
        if self._interrupted:
            raise StreamasrError("the keyboard or mouse was used in mid-sentence")
        if is_locked():
            self._lease.client.command("pause")  # This outlasts the dictation.
            raise StreamasrError("the screen is locked")

    def _type_partial(self, partial: Partial) -> None:
        text = self._document.preview(partial.words, self._joined(partial), partial.stable)
        # The start of a command or of a mark's name would be typed only to be erased, and a line break
        # in a chat window cannot be taken back at all.
        maybe_command = partial.stable <= 2 or partial.words[0].word in ("press", "delete", "spell")
        if (
            not maybe_command
            and not self._typist.typed.startswith(text)
            and "\n" not in text[len(self._typist.typed) :]
        ):
            self._check_cursor()
            self._typist.show(text)

    def _type_final(self, final: Final) -> None:
        words = [word.word for word in final.words]
        if not words and self._typist.typed == self._document.text:
            return
        self._check_cursor()
        document, command, joined = self._document, self._commands.find(words), self._joined(final)
        joinable, self._joinable = self._joinable, 0
        if command:
            self._obey(command)
        elif words[:1] == [LITERAL] and (self._commands.find(words[1:]) or words[1:2] == ["spell"]):
            document.add(final.words[1:], [])
        elif self._spelling and words:
            document.add_exact(spell(words))
        elif words[:1] == ["spell"] and is_spelled(words[1:]):
            document.add_exact(spell(words[1:]) + " ")
        else:
            document.add(final.words, joined)
            self._joinable = joinable + len(words)
        self._typist.show(self._document.text)
        self._typed_at = time.monotonic()

    def _obey(self, command: Command) -> None:
        match command.kind:
            case "scratch":
                self._document.scratch()
            case "delete":
                self._document.delete_words(command.times)
            case "spell":
                self._spelling = True
            case "prose":
                self._document.add_exact(" " * (self._spelling and not self._document.text.endswith(" ")))
                self._spelling = False
            case "sleep":
                self._lease.command("sleep", until=WAKE)
            case "press":
                self._typist.show(self._document.text)
                for chord in command.chords:
                    self._typist.press(chord, command.times)
                self._forget()

    def _keep(self, final: Final, error: StreamasrError) -> None:
        print(f"streamasr: not typed: {error}", file=sys.stderr)
        if final.text and not is_locked():
            print(final.text, flush=True)
            self._notify(f"Not typed, because {error}. `streamasr subscribe final --replay` shows the text.")
