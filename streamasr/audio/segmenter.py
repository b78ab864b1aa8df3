"""Decides where utterances begin and end. It is pure: probabilities of speech go in, and positions come out.

Positions and lengths are in samples, on the stream's clock.
"""

from collections.abc import Iterable
from typing import NamedTuple

from streamasr.audio.detector import STEP
from streamasr.protocol import Reason
from streamasr.units import samples

ONSET, ONSET_STEPS, SUSTAIN = 0.4, 2, 0.3
"""It takes more to start speech than to keep it going."""
DOUBT = 0.07
"""Sound this likely to be speech decides nothing, but next to speech it is given to the acoustic model."""
SUSPICION = 0.2
"""Sound this likely to be speech is worth another final pass, if the last one ended before it."""
CLEAR = 0.98
RELEASE = samples(40)
"""How long after speech has stopped the detector notices."""
PRE_ROLL, POST_ROLL, LONGEST_DOUBT = samples(320), samples(240), samples(2000)
MAX_LENGTH, WORDLESS, LONGEST_PAUSE = samples(30_000), samples(2000), samples(2000)


class Activity(NamedTuple):
    """Voice activity, as it stands at `position`."""

    position: int = 0
    probability: float = 0.0
    speech_end: int = -MAX_LENGTH
    likely_steps: int = 0
    doubt_start: int = 0
    doubt_end: int = -MAX_LENGTH
    suspicion_end: int = 0

    def after(self, probability: float) -> Activity:
        """Return how it stands one step later, given that step's probability of speech."""
        position = self.position + STEP
        likely_steps = self.likely_steps + 1 if probability >= ONSET else 0
        speaking = likely_steps >= ONSET_STEPS or (self.speaking and probability >= SUSTAIN)
        doubtful = probability >= DOUBT
        new_doubt = doubtful and position - self.doubt_end > PRE_ROLL + POST_ROLL
        return Activity(
            position,
            probability,
            speech_end=position - RELEASE if speaking else self.speech_end,
            likely_steps=likely_steps,
            doubt_start=self.position if new_doubt else self.doubt_start,
            doubt_end=position if doubtful else self.doubt_end,
            suspicion_end=position if probability >= SUSPICION else self.suspicion_end,
        )

    @property
    def silence(self) -> int:
        return self.position - self.speech_end

    @property
    def speaking(self) -> bool:
        return self.silence <= RELEASE

    @property
    def paused(self) -> bool:
        return self.silence >= POST_ROLL

    @property
    def onset(self) -> int:
        """Where speech that has just been noticed began."""
        return self.position - ONSET_STEPS * STEP

    @property
    def audio_start(self) -> int:
        """Where the audio of speech that has just been noticed begins."""
        return max(self.doubt_start, self.position - LONGEST_DOUBT) - PRE_ROLL

    @property
    def audio_end(self) -> int:
        """Where the audio of the speech ends, if no more comes."""
        return min(self.position, self.doubt_end + POST_ROLL)

    def covered_by(self, end: int) -> bool:
        """Whether audio up to `end` holds all that might be speech, and some of the pause after it."""
        return end >= max(self.suspicion_end, self.speech_end + POST_ROLL)


class Voicing(NamedTuple):
    """How much of some sound was taken for speech, and the upper quartile of the detector's probabilities there."""

    length: int
    certainty: float

    @classmethod
    def of(cls, steps: Iterable[Activity]) -> Voicing:
        likely = sorted(step.probability for step in steps if step.probability >= ONSET)
        return cls(len(likely) * STEP, likely[3 * len(likely) // 4] if likely else 0.0)

    @property
    def is_clear(self) -> bool:
        """Distant voices and music are taken for speech too, but never this surely."""
        return self.certainty >= CLEAR


class Evidence(NamedTuple):
    """What is known of an utterance. The last three come from final passes, and never from partial ones.

    wordless: the sound since the last word. complete: the words are a command that cannot go on.
    may_end: they are not the mere beginning of a command.
    """

    length: int = 0
    silence: int = 0
    wordless: int = 0
    complete: bool = False
    may_end: bool = False


class Rule(NamedTuple):
    """Ends an utterance for which there is `at_least` this much of each kind of evidence."""

    reason: Reason
    at_least: Evidence
    while_held: bool = False


class Segmenter:
    """endpoint: the silence that ends an utterance. wordless: the sound without a word that does."""

    def __init__(self, endpoint: int) -> None:
        self.endpoint = endpoint
        self.wordless = endpoint + WORDLESS
        self._rules = (
            Rule("endpoint", Evidence(silence=endpoint, may_end=True)),
            Rule("endpoint", Evidence(silence=max(endpoint, LONGEST_PAUSE))),
            Rule("endpoint", Evidence(silence=POST_ROLL, complete=True)),
            Rule("endpoint", Evidence(wordless=self.wordless)),
            Rule("max_length", Evidence(length=MAX_LENGTH), while_held=True),
        )

    def ending(self, evidence: Evidence, held: bool = False) -> Reason | None:
        """Return why the utterance ends now, if it does. held: the user is holding it open, as in push-to-talk."""
        for rule in self._rules:
            met = all(found >= wanted for found, wanted in zip(evidence, rule.at_least, strict=True))
            if met and (rule.while_held or not held):
                return rule.reason
        return None
