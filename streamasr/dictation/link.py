"""Fits a daemon to one dictation, for as long as that lasts."""

from collections.abc import Iterable, Iterator
from typing import Any

from streamasr.client import Disconnected, Lease
from streamasr.dictation.commands import favoured
from streamasr.dictation.phrasebook import LANGUAGES
from streamasr.language import spoken_language
from streamasr.protocol import Event, Final, Partial, Speech, Status
from streamasr.settings import Settings

SENTENCES = 20
"""A final lists so many, so that "correct" has other readings of most of its words."""


def first_language(settings: Settings) -> str:
    """The language whose commands are favoured until a final shows which is spoken."""
    auto = settings.language == "auto"
    return spoken_language.first_language("auto", LANGUAGES) if auto else settings.language.lower()


def needs(settings: Settings) -> dict[str, Any]:
    """Return the settings that dictation itself asks of a daemon."""
    favour = [*settings.favour, *favoured(first_language(settings))]
    live = {"early_punctuation": True} if settings.live else {}
    return {"favour": favour, "nbest": max(settings.nbest, SENTENCES)} | live


def under_lease(events: Iterable[Event], lease: Lease, changes: dict[str, Any], paused: bool) -> Iterator[Event]:
    """Have each daemon that `events` come from take the `changes` to its settings, and pause if asked. Leave out
    the utterances that it heard before that. Changes that it refuses raise StreamasrError."""
    run, applied, earlier = "", False, 0
    for event in events:
        applied &= event.run == run and not isinstance(event, Disconnected)
        if isinstance(event, Status) and event.state not in ("loading", "stopped") and not applied:
            if paused and event.run != run:
                lease.command("pause")
            lease.command("reload", settings=changes)
            run, applied, earlier = event.run, True, lease.command("flush")["finals"]
        if not isinstance(event, Speech | Partial | Final) or (applied and event.utterance > earlier):
            yield event
