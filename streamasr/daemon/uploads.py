"""Recognises the files that clients send, as `streamasr transcribe` would."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from streamasr.audio.files import read_timed
from streamasr.audio.media import InMemory
from streamasr.audio.timestamps import Warn
from streamasr.daemon.channel import lower_priority
from streamasr.nn.scheduler import Scheduler
from streamasr.protocol import Final, Seconds
from streamasr.recognition.recording import open_recording
from streamasr.recognition.setup import Setup
from streamasr.recognition.stream import Options


class Step(NamedTuple):
    """The finals with words that one block of a file gave, and how much has been heard in all."""

    finals: list[Final]
    heard: Seconds


class Uploads:
    """Files take turns, a block at a time, on a few threads. So however many there are, they leave a lane to live
    streams, and a short one does not wait for the end of a long one. `counts` are for metrics."""

    def __init__(self, scheduler: Scheduler, counts: Counter[str], threads: int) -> None:
        self._options = Options("upload", run_pass=partial(scheduler.run, bulk=True))
        self._counts = counts
        self._threads = ThreadPoolExecutor(threads, "uploads", lower_priority)

    async def transcribe(self, file: InMemory, setup: Setup, warn: Warn) -> AsyncIterator[Step]:
        """No work is done beyond the step that is asked for."""
        steps, heard = self._steps(file, setup, warn), 0.0
        while step := await asyncio.wrap_future(self._threads.submit(next, steps, None)):
            self._counts.update(finals=len(step.finals), seconds=round(step.heard) - round(heard))
            heard = step.heard
            yield step

    def _steps(self, file: InMemory, setup: Setup, warn: Warn) -> Iterator[Step]:
        recording = open_recording(setup, self._options)
        for block in read_timed(file, warn=warn):
            yield Step(recording.feed(block), recording.seconds)
        yield Step(recording.finish(), recording.seconds)
