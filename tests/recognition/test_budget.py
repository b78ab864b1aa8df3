import numpy as np
import pytest

from streamasr.audio.ring import Ring
from streamasr.models.framewise import TIMING
from streamasr.models.parakeet.ctc import ParakeetCtc
from streamasr.protocol import Final, Gap, Partial
from streamasr.recognition.budget import Budget, PassCost
from streamasr.recognition.feeder import Feeder
from streamasr.search.pruning import Pruning
from streamasr.units import RATE
from tests.support import AUDIO, FIRST, SECOND, fed, of, quiet, said

FULL = Pruning(beam=16.0, max_active=1000)


@pytest.mark.parametrize("slow", ["encoder", "search"])
def test_only_the_costly_stage_is_throttled_and_it_recovers(slow):
    budget = Budget(ParakeetCtc.timing)
    for _ in range(5):
        budget.observe(PassCost(500, *((400, 10) if slow == "encoder" else (10, 400))), 300)
    assert (budget.encoder_effort < 1) == (slow == "encoder")
    assert (budget.prune(FULL).beam < 16) == (budget.prune(FULL).max_active < 1000) == (slow == "search")
    for _ in range(30):
        budget.observe(PassCost(50, 40, 10), 300)
    assert (budget.encoder_effort, budget.prune(FULL)) == (1, FULL)


def test_a_model_that_never_revises_is_held_inside_the_budget_by_pruning_alone():
    budget, lags = Budget(TIMING), []
    for slowdown in [1] * 20 + [8] * 100 + [1] * 100:
        lags.append(slowdown * (1 + budget.prune(FULL).max_active / 80))
        budget.observe(PassCost(lags[-1], slowdown, lags[-1] - slowdown), 50)
    assert sum(lag > 50 for lag in lags) == 1
    assert (budget.encoder_effort, budget.prune(FULL)) == (1, FULL)


@pytest.mark.parametrize("scoring_ms", [18, 60])
def test_the_search_does_not_pay_for_time_that_pruning_cannot_save(scoring_ms):
    budget = Budget(TIMING)
    for _ in range(300):
        search_ms = budget.prune(FULL).max_active * scoring_ms / 1000
        budget.observe(PassCost(scoring_ms + search_ms, scoring_ms, search_ms), 50)
    assert search_ms == pytest.approx(scoring_ms / 3, rel=0.05)


def test_a_backlog_that_is_being_caught_up_costs_no_accuracy():
    budget = Budget(TIMING)
    for lag_ms in range(30_000, 0, -5000):
        budget.observe(PassCost(lag_ms, 100, 400, 6 * RATE), 300)
    assert budget.prune(FULL) == FULL
    budget.observe(PassCost(30_000, 100, 9000, 6 * RATE), 300)
    assert budget.prune(FULL).max_active < FULL.max_active


def test_a_budget_that_cannot_be_met_thins_partials_and_spares_finals(new_stream):
    easy, hard = (fed(new_stream(live=True, latency_budget=ms), AUDIO, quiet(1)) for ms in (60_000, 10))
    assert len(of(Partial, hard)) < len(of(Partial, easy)) * 0.7
    assert said(of(Final, hard)) == [FIRST, SECOND]


def test_a_full_ring_is_one_gap_and_later_words_keep_their_times(new_stream):
    ring, events = Ring(RATE, 1, 0), []
    for block in np.array_split(np.concatenate([quiet(50), AUDIO]), 100):
        ring.write(block[:, None])
    ring.close()
    Feeder(new_stream(), events.append, lambda: False).drain(ring)
    (gap,) = of(Gap, events)
    assert (gap.start, gap.reason) == (0, "overrun")
    assert said(of(Final, events)) == [FIRST, SECOND]
    assert of(Final, events)[0].start == pytest.approx(50.3, abs=0.15)
