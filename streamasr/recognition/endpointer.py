"""Follows where speech starts and stops."""

from streamasr.acoustic.detector import STEP

ONSET, ONSET_STEPS = 0.6, 2
SUSTAIN = 0.35


class Endpointer:
    """It takes more to start speech than to keep it going. Positions are in samples on the stream's clock."""

    def __init__(self) -> None:
        self.speech_end = 0
        self._likely_steps = 0

    def hear(self, probability: float, position: int) -> None:
        """Take the probability of speech in the step that ends at `position`."""
        self._likely_steps = self._likely_steps + 1 if probability >= ONSET else 0
        sustained = probability >= SUSTAIN and position - self.speech_end <= STEP
        if sustained or self.onset:
            self.speech_end = position

    @property
    def onset(self) -> bool:
        return self._likely_steps >= ONSET_STEPS
