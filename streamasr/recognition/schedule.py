"""Decides when each pass over an utterance is due."""

from math import inf

from streamasr.acoustic.model import Traits
from streamasr.recognition.budget import Budget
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
FINAL_COST = 0.07
"""The same for a closing pass and the writing of its text, on a slow processor."""
FINAL_SLACK = samples(80)


class Schedule:
    """Times are in samples. One that is not `live` has no peeks and no latency budget."""

    def __init__(self, traits: Traits, setup: Setup, live: bool) -> None:
        settings, limit_ms = setup.settings, setup.settings.latency_budget if live else inf
        paced = traits._replace(peek_interval=round(traits.peek_interval * PACES[settings.preset]))
        self.budget, self.endpoint = Budget(limit_ms, setup.pruning, paced), samples(settings.endpoint)
        self._window = round(min(traits.window, max(MIN_WINDOW, limit_ms / 1000 / CLOSING_COST * RATE)))
        if not traits.revises:  # Nothing is scored twice, so short windows cost no more than long ones.
            self._window = round(min(traits.window, limit_ms / 1000 / FRAMEWISE_COST * RATE))
        self._live, self._revises, self._spaces = live, traits.revises, setup.spaces
        self._frugal = settings.preset == "battery"

    def closing_is_due(self, utterance: Utterance, endpointer: Endpointer) -> bool:
        """One is due when the window is full. In a pause, one is due if it may find a command or a keyword, or
        if waiting for the endpoint would make the final late. Should speech resume, that pass is no waste:
        it settles all but the last of what it covers."""
        quiet, unsettled = endpointer.quiet, endpointer.audio_end - utterance.settled
        if not self._revises:
            unsettled = endpointer.audio_end - utterance.scored
        if utterance.closed >= endpointer.speech_end + TAIL:
            return False
        urgent = len(self._spaces) > 1 or quiet + unsettled * FINAL_COST >= self.endpoint + FINAL_SLACK
        return unsettled >= self._window or (self._live and quiet >= TAIL and urgent)

    def peek_is_due(self, fresh: int, waited: int, quiet: int, wanted: bool) -> bool:
        """fresh: the audio that no pass has scored. waited: since the onset, or the last peek.
        wanted: whether anyone would see the result. Peeks catch up on owed audio at twice the usual rate."""
        if not (self._live and wanted):
            return False
        if not self._revises:
            return min(fresh, 2 * waited) >= self.budget.peek_interval and quiet < 2 * TAIL
        if quiet >= LAST_PEEK:
            return quiet - RELEASE < fresh and quiet < TAIL and not self.budget.hurry
        return min(fresh, waited) >= self.budget.peek_interval

    def hurry(self, quiet: int) -> bool:
        return self._frugal or self.budget.hurry or quiet >= LAST_PEEK
