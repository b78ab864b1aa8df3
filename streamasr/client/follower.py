"""Puts a subscriber's finals in order, once each, whatever the socket dropped. Does no I/O."""

from collections.abc import Collection
from typing import Any

import msgspec

from streamasr.protocol import LOCAL_STREAM, Event, Final, History, Status

SILENCE_MS = 2500
"""A daemon that misses two heartbeats is taken for gone."""


class Missed(Event, frozen=True):
    """From the client itself: this many finals are gone, because history no longer has them."""

    count: int


class Disconnected(Event, frozen=True):
    """From the client itself: the daemon fell silent. Events resume when it, or its successor, is back."""


class Follower:
    def __init__(self, topics: Collection[str], replay: bool) -> None:
        self._topics, self._replay = topics, replay
        self._run, self._seq = "", 0
        self._connected = False

    def _wants(self, topic: str) -> bool:
        return not self._topics or topic in self._topics

    @staticmethod
    def _finals_before(event: Event | None) -> int | None:
        if isinstance(event, Final | Status) and event.stream == LOCAL_STREAM:
            return event.seq - 1 if isinstance(event, Final) else event.finals
        return None

    def missing(self, event: Event | None) -> dict[str, Any] | None:
        """Return the fields of a `history` request, if `event` shows that finals were missed."""
        before = self._finals_before(event)
        if event is None or before is None or not self._wants("final"):
            return None
        if event.run != self._run:
            self._run, self._seq = event.run, 0 if self._run or self._replay else before
        return {"run": self._run, "since": self._seq} if before > self._seq else None

    def deliver(self, event: Event | None, answer: dict[str, Any] | None) -> list[Event]:
        """Return what the user should see of `event`, after what the `answer` to that request recovered."""
        self._connected = True
        events: list[Event] = []
        before = self._finals_before(event)
        if before is not None and self._wants("final"):
            finals = msgspec.convert(answer, History).finals if answer else []
            recovered = [final for final in finals if final.run == self._run and final.seq <= before]
            if (gone := before - self._seq - len(recovered)) > 0:
                events.append(Missed(gone, run=self._run))
            events += recovered
            self._seq = before + isinstance(event, Final)
        return [*events, event] if event and self._wants(event.topic) else events

    def silence(self) -> list[Event]:
        """Call when nothing came for SILENCE_MS. Any daemon heard from after that is followed from its start."""
        was_connected, self._connected, self._replay = self._connected, False, True
        return [Disconnected(run=self._run)] if was_connected else []
