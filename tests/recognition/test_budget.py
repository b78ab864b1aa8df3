import numpy as np
import pytest

from streamasr.audio.ring import Ring
from streamasr.models.framewise import FRAMEWISE
from streamasr.models.parakeet.model import Parakeet
from streamasr.protocol import Final, Gap, Partial
from streamasr.recognition.budget import Budget, PruningBudget
from streamasr.recognition.transcriber import Transcriber
from streamasr.search.pruning import Pruning
from streamasr.units import RATE
from tests.support import AUDIO, FIRST, SECOND, fed, of, quiet, said

FULL = Pruning(beam=16.0, max_active=1000)


@pytest.mark.parametrize("slow", ["encoder", "search"])
def test_only_the_costly_stage_is_throttled_and_it_recovers(slow):
    budget = Budget(300, FULL, Parakeet.traits.peek_interval)
    interval = budget.peek_interval
    for _ in range(5):
        budget.observe(500, *((400, 10) if slow == "encoder" else (10, 400)))
    assert (budget.peek_interval > interval) == (slow == "encoder")
    assert (budget.pruning.beam < 16) == (budget.pruning.max_active < 1000) == (slow == "search")
    for _ in range(30):
        budget.observe(50, 40, 10)
    assert (budget.peek_interval, budget.pruning) == (interval, FULL)


def test_a_model_that_never_revises_is_held_inside_the_budget_by_pruning_alone():
    budget, lags = PruningBudget(50, FULL, FRAMEWISE.peek_interval), []
    for slowdown in [1] * 20 + [8] * 100 + [1] * 100:
        lags.append(slowdown * (1 + budget.pruning.max_active / 80))
        budget.observe(lags[-1], slowdown, lags[-1] - slowdown)
    assert sum(lag > 50 for lag in lags) == 1
    assert (budget.pruning, budget.peek_interval) == (FULL, FRAMEWISE.peek_interval)


def test_a_backlog_that_is_being_caught_up_costs_no_accuracy():
    budget = PruningBudget(300, FULL, FRAMEWISE.peek_interval)
    for lag_ms in range(30_000, 0, -5000):
        budget.observe(lag_ms, 100, 400, 6 * RATE)
    assert budget.pruning == FULL
    budget.observe(30_000, 100, 9000, 6 * RATE)
    assert budget.pruning.max_active < FULL.max_active


def test_a_budget_that_cannot_be_met_thins_partials_and_spares_finals(new_stream):
    easy, hard = (fed(new_stream(live=True, latency_budget=ms), AUDIO, quiet(1)) for ms in (60_000, 10))
    assert len(of(Partial, hard)) < len(of(Partial, easy)) * 0.7
    assert said(of(Final, hard)) == [FIRST, SECOND]


def test_a_full_ring_is_one_gap_and_later_words_keep_their_times(new_stream):
    ring, events = Ring(RATE, 1, 0), []
    for block in np.array_split(np.concatenate([quiet(50), AUDIO]), 100):
        ring.write(block[:, None])
    ring.close()
    Transcriber(new_stream(), events.append, lambda: False).drain(ring)
    (gap,) = of(Gap, events)
    assert (gap.start, gap.reason) == (0, "overrun")
    assert said(of(Final, events)) == [FIRST, SECOND]
    assert of(Final, events)[0].start == pytest.approx(50.3, abs=0.15)
