"""Shares the rows of a stage among threads. A row's result is the same however they are shared."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Barrier

FEWEST_ROWS, MOST_ROWS = 12, 48
"""With fewer, a second thread costs more time than it saves. With more, its values would outgrow its cache."""


class ThreadPool:
    def __init__(self, threads: int) -> None:
        self._threads, self._helpers = threads, ThreadPoolExecutor(threads, "network")
        with suppress(RuntimeError):  # All start now, for each inherits the priority of the thread that starts it.
            list(self._helpers.map(Barrier.wait, [Barrier(threads)] * threads))

    def share(self, stage: Callable[[int, int], object], rows: int, most: int = MOST_ROWS) -> None:
        """Call `stage` with the start and end of each piece. What no helper has begun, the caller does."""
        workers = max(1, min(self._threads, rows // FEWEST_ROWS))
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
