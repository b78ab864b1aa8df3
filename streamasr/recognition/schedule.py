"""Decides when each pass over an utterance is due."""

from abc import ABC, abstractmethod
from math import inf

from streamasr.models.model import Traits
from streamasr.recognition.budget import Budget, PruningBudget
from streamasr.recognition.endpointer import RELEASE, TAIL, Endpointer
from streamasr.recognition.setup import Setup
from streamasr.recognition.utterance import Utterance
from streamasr.units import RATE, samples

PACES = {"battery": 2.0, "balanced": 1.0, "fastest": 0.5}
"""What each preset makes of a model's usual time between peeks."""
LAST_PEEK = samples(100)
"""How far into a pause its peek comes: a quick one, to be done before the closing pass. There are no more."""
CLOSING_COST = 0.05
"""Seconds that a closing pass takes for each second of audio. It is fixed, so that load never changes finals."""
FRAMEWISE_COST = 0.3
"""The same for an HMM, with room to spare."""
MIN_WINDOW = samples(4800)
FINAL_OVERHEAD = samples(120)
"""The time that even the shortest closing pass takes, with the writing of its text."""


class Schedule(ABC):
    """Times are in samples. One that is not `live` has no latency budget."""

    budget_kind: type[Budget]

    def __init__(self, traits: Traits, setup: Setup, live: bool) -> None:
        settings, limit_ms = setup.settings, setup.settings.latency_budget if live else inf
        self.budget = self.budget_kind(limit_ms, setup.pruning, round(traits.peek_interval * PACES[settings.preset]))
        self.endpoint = samples(settings.endpoint)
        self._window = round(min(traits.window, self._affordable(limit_ms / 1000 * RATE)))
        self._live, self._spaces, self._frugal = live, setup.spaces, settings.preset == "battery"

    def closing_is_due(self, utterance: Utterance, endpointer: Endpointer) -> bool:
        """One is due when the window is full. In a pause, one is due if it may find a command or a keyword, or
        if waiting for the endpoint would make the final late. Should speech resume, that pass is no waste:
        it settles all but the last of what it covers."""
        if utterance.closed >= endpointer.speech_end + TAIL:
            return False
        quiet, work = endpointer.quiet, endpointer.audio_end - self._done(utterance)
        urgent = len(self._spaces) > 1 or quiet + FINAL_OVERHEAD + work * CLOSING_COST >= self.endpoint
        return work >= self._window or (self._live and quiet >= TAIL and urgent)

    def hurry(self, quiet: int) -> bool:
        return self._frugal or self.budget.hurry or quiet >= LAST_PEEK

    @abstractmethod
    def peek_is_due(self, fresh: int, waited: int, quiet: int) -> bool:
        """fresh: the audio that no pass has scored. waited: since the onset, or the last peek."""

    @abstractmethod
    def _affordable(self, time: float) -> float:
        """How much audio a closing pass may cover, given so much time."""

    @abstractmethod
    def _done(self, utterance: Utterance) -> int:
        """Where a closing pass would begin."""


class RevisingSchedule(Schedule):
    """Peeks are rough work that a closing pass does again."""

    budget_kind = Budget

    def peek_is_due(self, fresh: int, waited: int, quiet: int) -> bool:
        if quiet >= LAST_PEEK:
            return quiet - RELEASE < fresh and quiet < TAIL and not self.budget.hurry
        return min(fresh, waited) >= self.budget.peek_interval

    def _affordable(self, time: float) -> float:
        return max(MIN_WINDOW, time / CLOSING_COST)

    def _done(self, utterance: Utterance) -> int:
        return utterance.settled


class FramewiseSchedule(Schedule):
    """Nothing is scored twice, so peeks and short windows cost nothing extra."""

    budget_kind = PruningBudget

    def peek_is_due(self, fresh: int, waited: int, quiet: int) -> bool:
        """Peeks catch up on owed audio at twice the usual rate."""
        return min(fresh, 2 * waited) >= self.budget.peek_interval and quiet < 2 * TAIL

    def _affordable(self, time: float) -> float:
        return time / FRAMEWISE_COST

    def _done(self, utterance: Utterance) -> int:
        return utterance.scored


def choose_schedule(traits: Traits, setup: Setup, live: bool) -> Schedule:
    return (RevisingSchedule if traits.revises else FramewiseSchedule)(traits, setup, live)
