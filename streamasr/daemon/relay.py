"""Listens by way of another machine's daemon: the microphone is here, and the model there."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np

from streamasr.audio.playback import to_pcm
from streamasr.audio.ring import SILENCE_DB, Lost, decibels
from streamasr.audio.sources import choose_source, running
from streamasr.client.remote import RemoteStream
from streamasr.protocol import Event, Gap, Status
from streamasr.settings import Settings
from streamasr.textfiles import read_text


class Relay:
    """Used like a Listener. Of `settings`, the daemon is sent the hotwords, grammar, endpoint and nbest."""

    def __init__(
        self, settings: Settings, endpoint: str, emit: Callable[[Event], None], partials: bool, name: str | None
    ) -> None:
        lists = {key: read_text(Path(file)) for key in ("hotwords", "grammar") if (file := getattr(settings, key))}
        self._options: dict[str, Any] = {
            "endpoint": settings.endpoint,
            "nbest": settings.nbest,
            "partials": partials,
            **lists,
        }
        self._options |= {"name": name, "publish": True} if name else {}
        self._source, self._address, self._emit = choose_source(settings), (endpoint, settings.key), emit
        self._stopping, self._stopped, self._errors = threading.Event(), threading.Event(), list[Exception]()
        self._level_db = SILENCE_DB

    def __enter__(self) -> Self:
        threading.Thread(target=self._run, name="relay", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self.wait()
        if self._errors:
            raise self._errors[0]

    def wait(self, seconds: float | None = None) -> bool:
        return self._stopped.wait(seconds)

    def stop(self) -> None:
        self._stopping.set()

    def status(self) -> Status:
        return Status("listening", 0.0, self._level_db, 0.0, 0, self._source.origin, self._source.name)

    def _run(self) -> None:
        try:
            with (
                running(self._source, self._stopping) as ring,
                RemoteStream(*self._address, rate=ring.rate, **self._options) as stream,
            ):
                for item in ring:
                    if isinstance(item, Lost):
                        self._emit(Gap(ring.end - item.seconds, ring.end, item.reason))
                    elif isinstance(item, np.ndarray):
                        self._level_db = decibels(item)
                    self._report(stream.feed(to_pcm(item) if isinstance(item, np.ndarray) else b""))
                self._report(stream.close())
        except Exception as error:
            self._errors.append(error)
        self._stopped.set()

    def _report(self, events: list[Event]) -> None:
        for event in events:
            self._emit(event)
