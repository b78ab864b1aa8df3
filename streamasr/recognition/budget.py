"""Holds the latency budget by throttling whichever stage is costing the time."""

from streamasr.search.pruning import Pruning

THROTTLE, RECOVERY = 0.7, 1.15
LEAST_EFFORT = {"encoder": 0.125, "search": 0.004}
NARROWEST_BEAM, FEWEST_ACTIVE = 0.4, 8
COMFORTABLE = 0.7
"""Effort returns while the lag is under this share of the budget."""
AIM, CAUTIOUS_RECOVERY = 0.3, 1.03
WAITING = 2.0
"""The most lag that is put down to a pass, as a multiple of the time that it takes."""


class Budget:
    """For a model that revises. Each stage has an effort of at most 1. Closing passes are never thinned, so
    throttling the encoder delays partials and leaves finals as they are."""

    def __init__(self, limit_ms: float, pruning: Pruning, peek_interval: int) -> None:
        self._limit_ms, self._pruning, self._peek_interval = limit_ms, pruning, peek_interval
        self._effort = {"encoder": 1.0, "search": 1.0}
        self._late = False

    @property
    def pruning(self) -> Pruning:
        effort, full = self._effort["search"], self._pruning
        most = max(min(FEWEST_ACTIVE, full.max_active), round(full.max_active * effort))
        return full._replace(
            beam=full.beam * max(NARROWEST_BEAM, effort**0.2),
            max_active=most,
            min_active=round(full.min_active * effort),
        )

    @property
    def peek_interval(self) -> int:
        return round(self._peek_interval / self._effort["encoder"])

    @property
    def hurry(self) -> bool:
        return self._effort["encoder"] < 1

    def observe(self, lag_ms: float, encoder_ms: float, search_ms: float, audio: int = 0) -> None:
        """Take note of the lag after a pass, and of the time that each stage spent on its new `audio` samples."""
        was_late, self._late = self._late, lag_ms > self._limit_ms
        if self._late and was_late:  # One late pass is a closing pass or a hiccup, and over by now.
            self._scale("search" if search_ms > encoder_ms else "encoder", THROTTLE)
        elif lag_ms < self._limit_ms * COMFORTABLE:
            for stage in self._effort:
                self._scale(stage, RECOVERY)

    def _scale(self, stage: str, factor: float) -> None:
        self._effort[stage] = min(1.0, max(LEAST_EFFORT[stage], self._effort[stage] * factor))


class PruningBudget(Budget):
    """For a model whose passes are all alike. Only pruning helps, so the search gives way before the limit."""

    def observe(self, lag_ms: float, encoder_ms: float, search_ms: float, audio: int = 0) -> None:
        # A backlog, as from a pipe, is no reason to prune if passes of the usual size would be quick.
        usual_ms = (encoder_ms + search_ms) * self.peek_interval / max(audio, self.peek_interval)
        lag_ms = min(lag_ms, WAITING * usual_ms)
        self._scale("search", max(0.25, min(CAUTIOUS_RECOVERY, AIM * self._limit_ms / max(lag_ms, 1e-3))))
