"""Carries out commands, and takes back those that were given under a lease when it ends."""

import logging
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from streamasr.daemon.publisher import Publisher
from streamasr.errors import StreamasrError
from streamasr.protocol import Request
from streamasr.recognition.listener import Configuration, Listener
from streamasr.settings import Settings

SUBSCRIPTION_SECONDS = 1.0
"""A lease's subscription may reach us so long after its first command, which comes by another socket."""
CHANGES = {
    "pause": ["microphone"],
    "resume": ["microphone", "sleep"],
    "hold": ["microphone", "sleep"],
    "sleep": ["sleep"],
}
Overrides = dict[str, Any]


class Control:
    """A plain command lasts, and takes what it changes away from any lease. `read_settings` is called for each
    plain reload."""

    def __init__(self, listener: Listener, publisher: Publisher, read_settings: Callable[[], Settings]) -> None:
        self._listener, self._publisher, self._read_settings = listener, publisher, read_settings
        self._overrides: Overrides = {}
        self._unleased: Configuration | None = None
        self._leased: dict[str, Overrides] = {}
        self._restores: dict[str, dict[str, Callable[[], None]]] = {"microphone": {}, "sleep": {}}

    def obey(self, request: Request) -> None:
        listener, lease = self._listener, request.lease
        deadline = time.monotonic() + SUBSCRIPTION_SECONDS
        while lease and not self._publisher.holds(lease):
            if time.monotonic() > deadline:
                raise StreamasrError("nobody subscribes to that lease")
            time.sleep(0.01)
        actions: dict[str, Callable[[], None]] = {
            "status": lambda: None,
            "pause": listener.pause,
            "resume": listener.resume,
            "flush": listener.flush,
            "cancel": listener.cancel,
            "forget": self._publisher.forget,
            "reload": lambda: self._reload(request.settings, lease),
            "hold": lambda: listener.resume(held=True),
            "sleep": lambda: listener.sleep(request.until),
            "stop": listener.stop,
        }
        command = request.cmd if request.cmd != "toggle" else "resume" if listener.paused else "pause"
        before: dict[str, Callable[[], None]] = {
            "microphone": listener.pause if listener.paused else partial(listener.resume, listener.held, wake=False),
            "sleep": partial(listener.sleep, listener.gate.sleeping_until),
        }
        actions[command]()
        for aspect in CHANGES.get(command, []):
            if lease:
                self._restores[aspect].setdefault(lease, before[aspect])
            else:
                self._restores[aspect].clear()

    def end_leases(self) -> None:
        """Take back the changes of the leases that nobody holds any longer."""
        holds = self._publisher.holds
        restores = []
        for stack in self._restores.values():
            while stack and not holds(next(reversed(stack))):  # One that a later lease covers waits for that.
                restores.append(stack.popitem()[1])
        leased = {lease: changes for lease, changes in self._leased.items() if holds(lease)}
        if self._unleased and leased != self._leased:
            self._leased = leased
            restores.insert(0, partial(self._configure, self._unleased, leased))
        for restore in restores:
            try:
                restore()
            except StreamasrError as error:
                logging.getLogger(__name__).error("what a lease changed cannot be put back: %s", error)

    def _reload(self, changes: Overrides, lease: str) -> None:
        """`changes` override the file and the flags from now on, unless they are refused."""
        if lease:
            leased = self._leased | {lease: self._leased.get(lease, {}) | changes}
            self._configure(self._unleased or self._listener.configuration, leased)
        else:
            settings = self._read_settings().updated(self._overrides).updated(changes)
            kept = {name: {key: own[key] for key in own.keys() - changes.keys()} for name, own in self._leased.items()}
            self._configure(self._listener.compile(settings), kept)
            self._overrides |= changes

    def _configure(self, unleased: Configuration, leased: dict[str, Overrides]) -> None:
        """The unleased setup is kept compiled, so that going back to it needs none of its files."""
        changes = {key: value for own in leased.values() for key, value in own.items()}
        self._listener.configure(self._listener.compile(unleased.settings.updated(changes)) if changes else unleased)
        self._unleased, self._leased = unleased, leased
