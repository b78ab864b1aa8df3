"""Shares the rows of a stage among threads. A row's result is the same however they are shared."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Barrier, get_ident

from streamasr.nn.multiply import native

MOST_ROWS = 48
"""With more, a thread's values would outgrow its cache."""


class ThreadPool:
    def __init__(self, threads: int) -> None:
        self._threads, self._helpers = threads, ThreadPoolExecutor(threads, "network")
        self._fewest_rows = native().rows  # With less than a tile, a thread only waits for the weights.
        self._cores, self._callers = max(threads, os.cpu_count() or 1), set[int]()
        with suppress(RuntimeError):  # All start now, for each inherits the priority of the thread that starts it.
            list(self._helpers.map(Barrier.wait, [Barrier(threads)] * threads))

    def share(self, stage: Callable[[int, int], object], rows: int, most: int = MOST_ROWS) -> None:
        """Call `stage` with the start and end of each piece. Each thread reads all the stage's weights, so
        sharing costs CPU, and stages that run at once divide the cores between them."""
        self._callers.add(get_ident())
        try:
            self._divide(stage, rows, most, min(self._threads, self._cores // len(self._callers)))
        finally:
            self._callers.remove(get_ident())

    def _divide(self, stage: Callable[[int, int], object], rows: int, most: int, threads: int) -> None:
        """What no helper has begun, the caller does."""
        workers = max(1, min(threads, rows // self._fewest_rows))
        pieces = workers * -(-rows // (workers * most))

        def work(worker: int) -> None:
            for piece in range(worker, pieces, workers):
                stage(piece * rows // pieces, (piece + 1) * rows // pieces)

        offers = {}
        with suppress(RuntimeError):  # Once the main thread has ended, a pool takes no more work.
            for worker in range(1, workers):
                offers[worker] = self._helpers.submit(work, worker)
        for worker in range(workers):
            if worker not in offers or offers[worker].cancel():
                work(worker)
            else:
                offers[worker].result()
