"""Opens the source that settings name."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from streamasr.audio.microphone import Microphone
from streamasr.audio.playback import Playback
from streamasr.audio.ring import Ring
from streamasr.audio.source import Source
from streamasr.errors import StreamasrError
from streamasr.units import Floats

TICK_SECONDS = 0.05


class SourceSettings(NamedTuple):
    input: str
    track: int
    device: str
    microphone: bool


def nothing() -> Iterator[Floats]:
    threading.Event().wait()
    yield from ()


def choose_source(settings: SourceSettings) -> Source:
    if settings.input:
        return Playback.of(settings.input, settings.track)
    return Microphone(settings.device) if settings.microphone else Playback("no microphone", nothing(), paced=False)


@contextmanager
def running(source: Source, stop: threading.Event | None = None) -> Iterator[Ring]:
    """Yield a ring that closes when the source ends or `stop` is set. A mark in it each tick wakes its reader.
    A source that fails is not opened again: leaving the block raises the cause."""
    ring, over, errors = source.open(), stop or threading.Event(), list[Exception]()

    def watch() -> None:
        try:
            while not (over.wait(TICK_SECONDS) or source.ended):
                if source.stalled:
                    raise StreamasrError(f"the microphone '{source.name}' has stopped delivering audio")
                ring.mark(lambda: None)
        except Exception as error:
            errors.append(error)
        source.close()

    watcher = threading.Thread(target=watch, name="source", daemon=True)
    watcher.start()
    try:
        yield ring
    finally:
        over.set()
        watcher.join()
        if errors:
            raise errors[0]
