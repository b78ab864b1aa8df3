"""Decides when each pass of the encoder is due. Times are in samples."""

from typing import NamedTuple

from streamasr.audio.segmenter import POST_ROLL, RELEASE, Activity
from streamasr.models.model import Timing
from streamasr.settings import Preset
from streamasr.units import samples

PACES = {"battery": 2.0, "balanced": 1.0, "fastest": 0.5}
"""What each preset makes of a model's usual time between partial passes."""
EAGER_PACE = 0.4
LAST_PARTIAL = samples(100)
"""How far into a pause its partial pass comes: a quick one, to be done before the final pass. There are no more."""


class Schedule(NamedTuple):
    """Final passes follow from the audio alone. `effort` is the share that the budget leaves to partial ones."""

    timing: Timing
    preset: Preset
    latency_budget_ms: float

    def final_pass_is_due(self, activity: Activity, heard: int, settled: int, live: bool) -> bool:
        """One is due when the window is full. Live, one is due in each pause, so that the final is ready at the
        endpoint. Should speech resume, that pass is no waste: it settles all but the last of what it covers.

        heard, settled: how far the last one went, and how far it settled.
        """
        if heard >= activity.speech_end + POST_ROLL:
            return False
        window = self.timing.live_window if live else self.timing.window
        return (live and activity.paused) or (activity.audio_end - settled >= window and activity.audio_end > heard)

    def partial_pass_is_due(self, activity: Activity, last_pass: int, effort: float, eager: bool) -> bool:
        """eager: speech has just begun, and no word has confirmed it yet."""
        if activity.silence >= LAST_PARTIAL:
            return last_pass < activity.speech_end + RELEASE and not activity.paused and effort == 1
        pace = EAGER_PACE if eager and self.preset != "battery" else PACES[self.preset]
        return activity.position - last_pass >= self.timing.partial_interval * pace / effort

    def is_quick(self, activity: Activity, effort: float) -> bool:
        return self.preset == "battery" or effort < 1 or activity.silence >= LAST_PARTIAL
