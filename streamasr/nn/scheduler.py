"""Batches the encoder passes of concurrent streams.

A pass is a series of stages, each small enough for the processor's cache. A batch takes all its passes through
one stage before the next, so the weights are read from memory once. Each pass keeps its own activations and
their quantisation, and so gives exactly what it would alone.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass

BATCH_FRAMES = 48
"""Longer passes are bound by arithmetic and gain nothing."""
SECONDS_PER_FRAME = 0.004
Stages = Iterator[None]
RunPass = Callable[[Stages, int], None]
"""Takes a pass of so many frames through its stages."""


def run_alone(stages: Stages, frames: int) -> None:
    for _ in stages:
        pass


@dataclass(eq=False)
class Pass:
    stages: Stages
    frames: int
    turn: float
    done: bool = False
    error: Exception | None = None

    def step(self) -> bool:
        try:
            return next(self.stages, True) is None
        except Exception as error:
            self.error = error
            return False


class Scheduler:
    """Runs at most `lanes` batches at once, on the callers' threads. Passes take turns in the order they came,
    except that a short one may overtake a long one that came just before."""

    def __init__(self, lanes: int) -> None:
        self.passes = self.batches = 0
        self._free, self._changed = lanes, threading.Condition()
        self._bulk = threading.Semaphore(max(1, lanes - 1))
        self._waiting: list[Pass] = []

    def run(self, stages: Stages, frames: int, bulk: bool = False) -> None:
        """bulk: nobody is speaking this as it comes, so it leaves a lane to those who are."""
        with self._bulk if bulk else nullcontext():
            own = Pass(stages, frames, time.monotonic() + frames * SECONDS_PER_FRAME)
            with self._changed:
                self._waiting.append(own)
            while batch := self._next_batch(own):
                going = batch
                while going := [one for one in going if one.step()]:
                    pass
                with self._changed:
                    self._free, self.passes, self.batches = self._free + 1, self.passes + len(batch), self.batches + 1
                    for one in batch:
                        one.done = True
                    self._changed.notify_all()
        if own.error:
            raise own.error

    def _next_batch(self, own: Pass) -> list[Pass]:
        with self._changed:
            self._changed.wait_for(lambda: own.done or (self._free and own in self._waiting))
            if own.done:
                return []
            self._waiting.sort(key=lambda one: one.turn)
            batch = [self._waiting.pop(0)]
            while self._waiting and sum(one.frames for one in batch) + self._waiting[0].frames <= BATCH_FRAMES:
                batch.append(self._waiting.pop(0))
            self._free -= 1
            return batch
