"""Holds the latency budget by throttling whichever stage is costing the time."""

from typing import NamedTuple

from streamasr.models.model import Timing
from streamasr.search.pruning import Pruning

THROTTLE, RECOVERY = 0.7, 1.15
LEAST_ENCODER_EFFORT, LEAST_SEARCH_EFFORT = 0.125, 0.004
NARROWEST_BEAM, FEWEST_ACTIVE = 0.4, 8
COMFORTABLE = 0.7
"""Effort returns while the lag is under this share of the budget."""
AIM, CAUTIOUS_RECOVERY = 0.3, 1.03
SEARCH_SHARE = 0.25
"""A search that takes less of a pass's time is left alone: more pruning would cost many words, and save little."""
WAITING = 2.0
"""The most lag that is put down to a pass, as a multiple of the time that it takes."""


class PassCost(NamedTuple):
    """The lag after a pass, and the time that each stage spent on the `samples` that it settled."""

    lag_ms: float
    encoder_ms: float
    search_ms: float
    samples: int = 0


class Budget:
    """Each stage has an effort of at most 1. Final passes are never thinned, so throttling the encoder delays
    partials and leaves finals as they are."""

    def __init__(self, timing: Timing) -> None:
        self._timing = timing
        self.encoder_effort = self.search_effort = 1.0
        self._late = False

    def prune(self, full: Pruning) -> Pruning:
        effort = self.search_effort
        return full._replace(
            beam=full.beam * max(NARROWEST_BEAM, effort**0.2),
            max_active=max(min(FEWEST_ACTIVE, full.max_active), round(full.max_active * effort)),
            min_active=round(full.min_active * effort),
        )

    def observe(self, cost: PassCost, limit_ms: float) -> None:
        was_late, self._late = self._late, cost.lag_ms > limit_ms
        if not self._timing.revises:
            self._scale(1, self._steady_factor(cost, limit_ms))
        elif self._late and was_late:  # One late pass is a final pass or a hiccup, and over by now.
            self._scale(*((1, THROTTLE) if cost.search_ms > cost.encoder_ms else (THROTTLE, 1)))
        elif cost.lag_ms < limit_ms * COMFORTABLE:
            self._scale(RECOVERY, RECOVERY)

    def _steady_factor(self, cost: PassCost, limit_ms: float) -> float:
        """Where passes are all alike, only pruning helps, so the search gives way before the limit. A backlog,
        as from a pipe, is no reason to prune if passes of the usual size would be quick."""
        usual, pass_ms = self._timing.partial_interval, max(cost.encoder_ms + cost.search_ms, 1e-3)
        lag_ms = max(min(cost.lag_ms, WAITING * pass_ms * usual / max(cost.samples, usual)), 1e-3)
        wanted, useful = AIM * limit_ms / lag_ms, cost.encoder_ms / (1 - SEARCH_SHARE) / pass_ms
        return max(0.25, min(CAUTIOUS_RECOVERY, max(wanted, useful)))

    def _scale(self, encoder: float, search: float) -> None:
        self.encoder_effort = min(1.0, max(LEAST_ENCODER_EFFORT, self.encoder_effort * encoder))
        self.search_effort = min(1.0, max(LEAST_SEARCH_EFFORT, self.search_effort * search))
