"""Numbers and publishes events, and remembers the finals for clients that missed them."""

import threading
import time
from collections import deque
from collections.abc import Callable

import zmq

from streamasr.protocol import EVENTS, LEASE, Event, Final, History, Request, Sequencer, pack

MAX_HISTORY = 10_000


def matters(prefix: bytes) -> bool:
    return prefix.startswith(LEASE.encode()) or any(topic.encode().startswith(prefix) for topic in EVENTS)


class Publisher:
    """Any thread may call it. `socket` is an XPUB, which reports a prefix's first subscriber and its last.
    `watchers` get every event too, and must not wait."""

    def __init__(self, socket: zmq.Socket, history_seconds: float) -> None:
        self._socket, self._history_seconds = socket, history_seconds
        self._sequencer = Sequencer()
        self.run = self._sequencer.run
        self._prefixes: set[bytes] = set()
        self._finals: deque[Final] = deque(maxlen=MAX_HISTORY)
        self.forgotten_at = 0.0
        self.watchers: frozenset[Callable[[Event], None]] = frozenset()
        self._lock = threading.Lock()

    def publish(self, event: Event) -> None:
        with self._lock:
            event = self._sequencer.stamp(event)
            self._read_subscriptions()
            self._socket.send_multipart([event.topic.encode(), pack(event)])
            if isinstance(event, Final):
                self._finals.append(event)
            self._expire()
            for watcher in self.watchers:
                watcher(event)

    def wants(self, topic: str) -> bool:
        with self._lock:
            self._read_subscriptions()
            return bool(self.watchers) or topic.encode().startswith(tuple(self._prefixes))

    def holds(self, lease: str) -> bool:
        """Whether someone subscribes to the lease. A subscription ends with its connection, and so its process."""
        with self._lock:
            self._read_subscriptions()
            return (LEASE + lease).encode() in self._prefixes

    def history(self, request: Request) -> History:
        """A `since` that counts another run's finals says nothing of ours, so all of ours are new to it."""
        since = max(0, request.since) if request.run in (None, "", self.run) else 0
        with self._lock:
            self._expire()
            finals = [final for final in self._finals if final.stream == request.stream and final.seq > since]
            return History(self.run, finals, len(finals) < self.finals(request.stream) - since)

    def finals_after(self, moment: float) -> list[Final]:
        with self._lock:
            return [final for final in self._finals if final.time > moment]

    def finals(self, stream: str) -> int:
        return self._sequencer.count(stream, "final")

    def forget(self) -> None:
        with self._lock:
            self._finals.clear()
            self.forgotten_at = time.time()

    def _expire(self) -> None:
        while self._finals and self._finals[0].time <= time.time() - self._history_seconds:
            self._finals.popleft()

    def _read_subscriptions(self) -> None:
        while self._socket.poll(0):
            message = self._socket.recv()
            if message.startswith(b"\1") and matters(message[1:]):
                self._prefixes.add(message[1:])
            elif message.startswith(b"\0"):
                self._prefixes.discard(message[1:])
