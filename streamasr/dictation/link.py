"""Fits a daemon that was already running to one dictation, for as long as that lasts."""

from collections.abc import Iterable, Iterator
from typing import Any

from streamasr.client import Disconnected, Lease
from streamasr.protocol import Event, Final, Partial, Speech, Status


def under_lease(events: Iterable[Event], lease: Lease, changes: dict[str, Any], paused: bool) -> Iterator[Event]:
    """Have each daemon that `events` come from take the `changes` to its settings, and pause if asked. Leave out
    the utterances that it heard before that. Changes that it refuses raise StreamasrError."""
    if not (changes or paused):
        yield from events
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
