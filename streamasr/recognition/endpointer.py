"""Follows where speech starts and stops."""

from streamasr.audio.detector import STEP
from streamasr.units import samples

ONSET, ONSET_STEPS = 0.4, 2
SUSTAIN = 0.3
DOUBT = 0.07
"""Sound this likely to be speech decides nothing, but next to speech it is given to the acoustic model."""
SUSPICION = 0.2
"""Sound this likely to be speech is worth another closing pass, if the last one ended before it."""
RELEASE = samples(40)
"""How long after speech has stopped the detector notices."""
PRE_ROLL, TAIL = samples(320), samples(240)
LONGEST_DOUBT = samples(2000)


class Endpointer:
    """It takes more to start speech than to keep it going. Positions are in samples on the stream's clock."""

    def __init__(self) -> None:
        self.speech_end = 0
        self._likely_steps = self._doubt_start = self._doubt_end = self._suspicion_end = self._position = 0

    def hear(self, probability: float, position: int) -> None:
        """Take the probability of speech in the step that ends at `position`."""
        self._position = position
        self._likely_steps = self._likely_steps + 1 if probability >= ONSET else 0
        if self.onset or (probability >= SUSTAIN and self.quiet <= RELEASE + STEP):
            self.speech_end = position - RELEASE
        if probability >= SUSPICION:
            self._suspicion_end = position
        if probability >= DOUBT:
            if position - self._doubt_end > PRE_ROLL + TAIL or not self._doubt_end:
                self._doubt_start = position - STEP
            self._doubt_end = position

    @property
    def onset(self) -> bool:
        return self._likely_steps >= ONSET_STEPS

    @property
    def audio_start(self) -> int:
        """Where the audio of an utterance that has just had its onset begins."""
        return max(self._doubt_start, self._position - LONGEST_DOUBT) - PRE_ROLL

    @property
    def audio_end(self) -> int:
        """Where the audio of the current utterance ends, if no more speech comes."""
        return min(self._position, self._doubt_end + TAIL)

    @property
    def quiet(self) -> int:
        return self._position - self.speech_end

    def covered(self, end: int) -> bool:
        """Whether audio up to `end` holds all that might be speech, and some of the pause after it."""
        return end >= max(self._suspicion_end, self.speech_end + TAIL)
