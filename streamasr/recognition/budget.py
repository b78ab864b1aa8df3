"""Holds the latency budget by throttling whichever stage is costing the time."""

from streamasr.search.pruning import Pruning
from streamasr.units import samples

PEEK_INTERVAL = samples(320)
THROTTLE, RECOVERY = 0.7, 1.15
LEAST_EFFORT = 0.125
COMFORTABLE = 0.7
"""Effort returns while the lag is under this share of the budget."""


class Budget:
    """Each stage has an effort from LEAST_EFFORT to 1. Closing passes are never thinned, so throttling
    the encoder delays partials and leaves finals as they are."""

    def __init__(self, limit_ms: float, pruning: Pruning) -> None:
        self._limit_ms, self._pruning = limit_ms, pruning
        self._effort = {"encoder": 1.0, "search": 1.0}
        self._late = False

    @property
    def pruning(self) -> Pruning:
        effort, full = self._effort["search"], self._pruning
        return full._replace(beam=full.beam * effort**0.5, max_active=max(1, round(full.max_active * effort)))

    @property
    def peek_interval(self) -> int:
        return round(PEEK_INTERVAL / self._effort["encoder"])

    @property
    def hurry(self) -> bool:
        return self._effort["encoder"] < 1

    def observe(self, lag_ms: float, encoder_ms: float, search_ms: float) -> None:
        """Take note of the lag after a pass, and of the time that each stage spent on it."""
        was_late, self._late = self._late, lag_ms > self._limit_ms
        # One late pass is a closing pass or a hiccup, and over by now.
        if self._late and was_late:
            stage = "search" if search_ms > encoder_ms else "encoder"
            self._effort[stage] = max(LEAST_EFFORT, self._effort[stage] * THROTTLE)
        elif lag_ms < self._limit_ms * COMFORTABLE:
            self._effort = {stage: min(1.0, effort * RECOVERY) for stage, effort in self._effort.items()}
