"""Ends a command gracefully on Ctrl-C or SIGTERM."""

import signal
from collections.abc import Callable


def stop_on_signal(stop: Callable[[], None]) -> None:
    """The first signal calls `stop`, so that the last words are finished. A second one ends the process."""

    def handle(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop()

    signal.signal(signal.SIGINT, handle)
    signal.signal(signal.SIGTERM, handle)
