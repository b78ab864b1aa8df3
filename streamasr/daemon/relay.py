"""Listens by way of another machine's daemon: the microphone is here, and the model there."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np

from streamasr.audio.playback import to_pcm
from streamasr.audio.ring import SILENCE_DB, Lost, decibels
from streamasr.audio.sources import SourceSettings, choose_source, running
from streamasr.client.remote import RemoteStream
from streamasr.language.tables import read_list
from streamasr.protocol import Event, Gap, Status
from streamasr.settings import Settings


class Relay:
    """Used like a Listener. Of `settings`, the daemon is sent the hotwords, grammar, language, endpoint and nbest."""

    def __init__(
        self, settings: Settings, endpoint: str, emit: Callable[[Event], None], partials: bool, name: str | None
    ) -> None:
        lists = {key: read_list(Path(file)) for key in ("hotwords", "grammar") if (file := getattr(settings, key))}
        self._options: dict[str, Any] = {
            "endpoint": settings.endpoint,
            "nbest": settings.nbest,
            "partials": partials,
            **lists,
        }
        self._options |= {"language": settings.language} if settings.language != "auto" else {}
        self._options |= {"name": name, "publish": True} if name else {}
        self._source = choose_source(settings.part(SourceSettings))
        self._address, self._emit = (endpoint, settings.key), emit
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
                sent = 0
                for item in ring:
                    audio = np.zeros(0, np.float32)
                    if isinstance(item, Lost):  # Silence takes its place, so that the daemon's clock keeps up.
                        self._emit(Gap(sent / ring.rate, sent / ring.rate + item.seconds, item.reason))
                        audio = np.zeros(round(item.seconds * ring.rate), np.float32)
                    elif isinstance(item, np.ndarray):
                        audio, self._level_db = item, decibels(item)
                    sent += audio.size
                    self._report(stream.feed(to_pcm(audio)))
                self._report(stream.close())
        except Exception as error:
            self._errors.append(error)
        self._stopped.set()

    def _report(self, events: list[Event]) -> None:
        for event in events:
            self._emit(event)
