"""Finds utterances in a stream's frames. A stream has one transcriber of its own, and one for each tap."""

from math import inf
from typing import NamedTuple

from streamasr.audio.segmenter import PRE_ROLL, Activity, Evidence, Voicing
from streamasr.language.spoken_language import is_sentence
from streamasr.models.encoding import Encoding, View
from streamasr.protocol import Reason, Seconds, Word
from streamasr.recognition.budget import Budget
from streamasr.recognition.gate import Gate
from streamasr.recognition.hallucinations import BACKCHANNELS, is_hallucination, is_surely_said
from streamasr.recognition.hypothesis import Hypothesis
from streamasr.recognition.joins import Join
from streamasr.recognition.recovery import hear_opening, keep_to_language, recover
from streamasr.recognition.reporter import Reporter
from streamasr.recognition.schedule import LAST_PARTIAL
from streamasr.recognition.setup import Setup
from streamasr.recognition.turn_cues import is_finished
from streamasr.recognition.utterance import Onset, Utterance
from streamasr.units import RATE, samples

LOOKAHEAD_FRAMES = 25
"""To end an utterance between two words, so many frames after it are searched too, if they have been encoded."""
EAGER = samples(1000)
"""For so long after an onset, partial passes come more often until words confirm the speech."""
ONE_WORD, OPENING = samples(300), samples(2000)
"""So much speech should give a word. For so long after an onset, the anchor is tried if it does not."""


class Ending(NamedTuple):
    """All of an utterance's words, and until when they spare the next one the wake phrase."""

    words: list[Word]
    awake_until: Seconds


def may_go_on(utterance: Utterance, words: list[Word]) -> bool:
    """Part of a sentence is good context for what follows. After a whole one, another speaker may begin."""
    setup = utterance.setup
    if setup.grammar or not is_sentence([word.word for word in words]):
        return False
    return not is_finished(setup.model.head, words, utterance.searches.frames)


class Transcriber:
    """It only reads the encoding, and so changes nothing for the others.

    spoken_until: where the last words that a final pass found end.
    may_go_on: the last final's sentence is unfinished.
    strayed: that final was heard in another script, so as context it would lead the next one there too.
    """

    def __init__(self, name: str, encoding: Encoding, gate: Gate, budget: Budget, live: bool) -> None:
        self.reporter, self._live = Reporter(name, gate, live, encoding.voices), live
        self._encoding, self._gate, self._budget = encoding, gate, budget
        self.utterance: Utterance | None = None
        self.spoken_until = -1
        self._next_frame = encoding.end
        self._cut_for: Reason | None = None
        self._language = ""
        self._join: Join | None = None
        self.may_go_on = self.strayed = False
        self._steps: list[Activity] = []

    @property
    def first_needed(self) -> int:
        """The number of the first frame that it may yet read."""
        if self.utterance:
            return max(self.utterance.first, self.utterance.unsettled - LOOKAHEAD_FRAMES)
        return self._next_frame if self._cut_for else max(self._next_frame, self._encoding.first)

    def begins(self, activity: Activity) -> bool:
        return not self.utterance and (activity.speaking or bool(self._cut_for))

    def onset(self, activity: Activity) -> int:
        """Return where the speech of the utterance that is to begin does."""
        start = self._encoding.position(self.first_needed)
        return start if self._cut_for else max(start, activity.onset)

    def language(self, setup: Setup) -> str:
        """Return the one that is expected next."""
        return self._language if self._language and setup.follows_language else setup.language

    def begin(self, setup: Setup, activity: Activity) -> None:
        if setup.grammar and not self._cut_for:  # Heard again after a flush, a command would be obeyed twice.
            self._next_frame = max(self._next_frame, self._encoding.frame_from(self._gate.cut_at * RATE))
        self._onset = self.onset(activity)
        onset = Onset(self._onset, 0 if self._cut_for else activity.doubt_start)
        join = self._join if self.first_needed > self._encoding.first else None
        self.utterance = utterance = Utterance(
            setup, self._encoding, self.first_needed, onset, join, self.language(setup)
        )
        self._wordless, self._cut_for = 0, None
        self._complete = self._unfinished = False
        self._steps = [step for step in self._steps if step.position > utterance.start] + [activity]
        self.reporter.begin(utterance, self._onset / RATE)

    def search(self, activity: Activity, view: View, until: float = inf) -> None:
        if self.utterance:
            self.utterance.advance(view, until, activity.speech_end, self._budget.prune(self.utterance.setup.pruning))

    def _is_noise(self, utterance: Utterance, words: list[Word], alone: bool = False) -> bool:
        """alone: they are a final's, and the encoder has heard no later speech whose first word they might be."""
        rejection = utterance.setup.model.head.rejection
        sure = alone and is_surely_said(words, rejection.sure_confidence)
        return is_hallucination(words, Voicing.of(self._steps), 0 if sure else rejection.least_certainty)

    def report(self, partials: bool) -> None:
        """Report what the last search found."""
        if utterance := self.utterance:
            if partials and self._needs_anchor(utterance):
                hear_opening(utterance, self._encoding, self._onset - PRE_ROLL)
            self.reporter.spot(ended=self._steps[-1].silence >= LAST_PARTIAL)
            if partials and not utterance.is_foreign_scrap and not self._is_noise(utterance, utterance.weighed()):
                guessed = self._encoding.timing.guessed * self._steps[-1].speaking
                self.reporter.partial(
                    utterance.words(ended=False).words, guessed / RATE, Voicing.of(self._steps).is_clear
                )

    @property
    def awaits_first_word(self) -> bool:
        return bool(self.utterance and self.utterance.end < self._onset + EAGER and not self.reporter.turns.active)

    def _needs_anchor(self, utterance: Utterance) -> bool:
        """Whether a partial pass has heard the opening in another script, or made nothing of its clear speech."""
        if self._encoding.latest is self._encoding.final or utterance.end >= self._onset + OPENING:
            return False
        voicing, wordless = Voicing.of(self._steps), all(word.word in BACKCHANNELS for word in utterance.heard())
        return utterance.is_foreign_scrap or (wordless and voicing.is_clear and voicing.length >= ONE_WORD)

    def _last_word(self, utterance: Utterance) -> int:
        return round(heard[-1].end * RATE) if (heard := utterance.heard()) else self._onset

    def weigh(self, activity: Activity) -> None:
        """Take the evidence of a search over a final pass's frames."""
        if utterance := self.utterance:
            if self._live and activity.paused:
                utterance.settle_language()
            if self._wordless < utterance.setup.segmenter.wordless <= utterance.end - self._last_word(utterance):
                recover(utterance, self._encoding, self._steps)  # Once, before it is cut off as noise.
            heard, last_word = utterance.heard(), self._last_word(utterance)
            self._wordless = max(0, utterance.end - last_word)
            self._complete, self._unfinished = utterance.command() if activity.paused else (False, False)
            if heard and not self._is_noise(utterance, heard):
                self.spoken_until = last_word
            # The turn of an unfinished command waits for its final.
            if (
                self._live
                and activity.paused
                and not self._unfinished
                and not self._is_noise(utterance, utterance.weighed())
            ):
                utterance.hear_join()
                self.reporter.pause(activity.speech_end / RATE)

    def follow(self, activity: Activity, held: bool = False) -> Ending | None:
        """Take one step of the audio, and end the utterance if the segmenter says so."""
        if not held:
            self.reporter.turns.follow(activity.position / RATE, activity.speech_end / RATE)
        if not (utterance := self.utterance):
            return None
        segmenter = utterance.setup.segmenter
        self._steps.append(activity)
        silence = activity.silence if self._encoding.final.heard >= activity.speech_end else 0
        evidence = Evidence(
            activity.position - utterance.start, silence, self._wordless, self._complete, not self._unfinished
        )
        if not (reason := segmenter.ending(evidence, held)):
            return None
        # If the sound goes on, all that the search can still take back is left to the next utterance.
        self._cut_for = None if activity.paused or silence >= segmenter.endpoint else reason
        cut_at = utterance.start if self._cut_for else activity.audio_end
        return self.finish(activity, reason, self._encoding.final, cut_at)

    def finish(self, activity: Activity, reason: Reason, view: View, cut_at: int | None = None) -> Ending | None:
        """Report the final of the utterance, if there is one."""
        if not (utterance := self.utterance):
            self.reporter.turns.end(activity.speech_end / RATE, reason == "cancelled")
            return None
        hypothesis, end, is_noise = Hypothesis([]), activity.speech_end, False
        if reason != "cancelled":
            self.search(activity, view, activity.position + LOOKAHEAD_FRAMES * self._encoding.timing.frame)
            recover(utterance, self._encoding, self._steps)
            if cut_at is not None:
                utterance.cut(cut_at)
            keep_to_language(utterance, self._encoding)
            if utterance.setup.on_frames and utterance.positions:
                utterance.setup.on_frames(utterance.positions, utterance.searches.frames())
            self.reporter.spot(ended=True)
            hypothesis, end = utterance.words(ended=True), min(end, utterance.end)
            words = utterance.weighed() if hypothesis.rejected else hypothesis.words
            alone = view.heard <= max(activity.position, activity.speech_end + utterance.setup.segmenter.endpoint)
            if is_noise := self._is_noise(utterance, words, alone):
                hypothesis = Hypothesis([])
            utterance.hear_join()
        spoken, self.strayed = hypothesis.words or hypothesis.rejected, utterance.strayed
        self.spoken_until = utterance.end if spoken else min(self.spoken_until, utterance.start)
        self._next_frame = self._encoding.end if reason == "cancelled" else utterance.first + len(utterance.positions)
        self.utterance, self._join = None, utterance.join()
        if is_noise and reason == "endpoint" and not self._cut_for:
            # A transducer may write the first word of coming speech on a click before it, so those frames go on too.
            self._next_frame, self._join = max(utterance.first, self._next_frame - LOOKAHEAD_FRAMES), None
            self._steps = []
        self.may_go_on = may_go_on(utterance, hypothesis.words)
        self._language = self._language if is_noise else utterance.language
        published = self.reporter.final(hypothesis, reason, end / RATE, activity.paused)
        wakeful = published and utterance.setup.wake
        return Ending(hypothesis.words, end / RATE + utterance.setup.results.awake if wakeful else -inf)
