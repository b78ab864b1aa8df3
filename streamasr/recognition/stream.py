"""One source of audio: finds its utterances, and runs their passes."""

import time
from collections import deque
from collections.abc import Callable

import numpy as np

from streamasr.audio.detector import STEP, Detector
from streamasr.errors import StreamasrError
from streamasr.models.model import MAX_LENGTH, AcousticModel, Scorer
from streamasr.protocol import Event, Reason, Seconds
from streamasr.recognition.endpointer import ONSET_STEPS, TAIL, Endpointer
from streamasr.recognition.hallucinations import is_hallucination
from streamasr.recognition.reporter import Reporter
from streamasr.recognition.schedule import choose_schedule
from streamasr.recognition.setup import Setup
from streamasr.recognition.timeline import Timeline
from streamasr.recognition.utterance import Reading, Utterance
from streamasr.units import RATE, Floats, samples

LOUDEST = 1e6
"""Beyond this, or not a number, a sample is a fault and counts as zero."""
RECENT = samples(3000)
"""Audio kept for pre-roll, and for the words after a cut."""
WORDLESS = samples(2000)
"""Sound that passes for speech but gives no word for this long, beyond the endpoint, ends the utterance."""
PATIENT_LENGTH = samples(15_000)
BRIDGEABLE = samples(300)


class Stream:
    """Call its methods from one thread at a time. Any thread may set these:

    partials: whether to spend time on them. held: no pause ends the utterance, as for push-to-talk.
    setup: takes effect with the next utterance. patience: samples to wait beyond an endpoint, so that an
    utterance under PATIENT_LENGTH is heard with what follows. Each endpoint passed over is added to `pauses`.
    timeline: where scores are put for other streams to share.
    """

    def __init__(self, model: AcousticModel, setup: Setup, live: bool, name: str, scorer: Scorer | None = None) -> None:
        self.model, self.setup, self.reporter = model, setup, Reporter(name)
        self.partials, self.held, self.patience = live, False, 0
        self.pauses: list[Seconds] = []
        self.on_utterance: Callable[[Utterance], None] | None = None
        self.timeline: Timeline | None = None
        self._live, self._scorer = live, scorer or model.scorer()
        self._detector, self._endpointer = Detector(), Endpointer()
        self._recent: deque[Floats] = deque(maxlen=RECENT // STEP)
        self._unstepped: Floats = np.zeros(0, np.float32)
        self._position = self._spent = self._onset = 0
        self._utterance: Utterance | None = None
        self._due = self._peak = 0.0
        self._adopt(setup)

    def _adopt(self, setup: Setup) -> None:
        self._setup, self.schedule = setup, choose_schedule(self.model.traits, setup, self._live)

    @property
    def seconds(self) -> Seconds:
        """The stream's clock: all the audio fed or skipped."""
        return (self._position + self._unstepped.size) / RATE

    @property
    def speaking(self) -> bool:
        return self._utterance is not None

    @property
    def active(self) -> int:
        """How many hypotheses the search holds."""
        return self._utterance.active if self._utterance else 0

    def feed(self, audio: Floats, lag: Seconds = 0.0, peek: bool = True) -> list[Event]:
        """Take any amount of 16 kHz mono audio between -1 and 1.

        lag: how long it has been waiting. peek: turn it off when so much more waits that a partial would be stale.
        """
        if audio.ndim != 1 or audio.dtype.kind != "f":
            raise StreamasrError(f"audio must be one channel of floats, not {audio.dtype} of shape {audio.shape}")
        self._due = time.monotonic() - lag
        audio = np.concatenate([self._unstepped, np.where(abs(audio) < LOUDEST, audio, 0)], dtype=np.float32)
        whole = audio.size // STEP * STEP
        self._unstepped = audio[whole:]
        for at in range(0, whole, RECENT):
            block = audio[at : min(whole, at + RECENT)]
            for step, probability in zip(block.reshape(-1, STEP), self._detector.push(block), strict=True):
                self._step(step, probability)
        if self._utterance and peek and self._peek_is_due(self._utterance):
            self._utterance.peek(self._due, self.schedule.hurry(self._endpointer.quiet))
            self._review(self._utterance)
        return self._take_events()

    def flush(self) -> list[Event]:
        """Finish the utterance now."""
        if utterance := self._utterance:
            self._due = time.monotonic()
            utterance.break_off(self._unstepped)
            overdue = self.patience and self._endpointer.quiet >= self.schedule.endpoint
            self._finish(utterance, "endpoint" if overdue else "flush")
        return self._take_events()

    def cancel(self) -> list[Event]:
        """Discard the utterance. Its final is empty."""
        if self._utterance:
            self._finish(self._utterance, "cancelled")
        self._spent = self._position
        return self._take_events()

    def skip(self, seconds: Seconds) -> list[Event]:
        """Move the clock over audio that was lost or not captured. All but a brief loss ends the utterance."""
        count = max(0, round(seconds * RATE))
        if count <= BRIDGEABLE:
            return self.feed(np.zeros(count, np.float32))
        events = self.flush()
        self._position = self._spent = self._position + count
        self._detector, self._endpointer = Detector(), Endpointer()
        return events

    def _share(self, position: int, scores: Floats) -> None:
        if timeline := self.timeline:
            timeline.write(position, scores)

    def score_until(self, position: int) -> None:
        """Bring the timeline up to there, with a peek if need be, which leaves this stream's words alone."""
        while self._utterance and self._utterance.scored < min(position, self._utterance.end):
            self._utterance.peek(self._due, hurry=False)

    def _take_events(self) -> list[Event]:
        events, self.reporter.events = self.reporter.events, []
        return events

    def _step(self, audio: Floats, probability: float) -> None:
        self._position += STEP
        self._recent.append(audio)
        self._endpointer.hear(probability, self._position)
        if self._utterance:
            self._utterance.push(audio)
            self._peak = max(self._peak, probability)
            self._follow(self._utterance)
        elif self._endpointer.onset:
            self._begin(max(self._spent, self._endpointer.audio_start), self._position - ONSET_STEPS * STEP)

    def _begin(self, start: int, onset: int) -> None:
        if self.setup is not self._setup:
            self._adopt(self.setup)
        self._peak = float(onset == start)  # After a cut, the speech is already certain.
        self._onset, recent = max(start, onset), np.concatenate(self._recent)
        self._utterance = Utterance(self.model.traits, self._setup, self._scorer, self.schedule.budget, start)
        self._utterance.keep_scores |= bool(self.on_utterance)
        self._utterance.on_scores = self._share
        self._utterance.push(recent[recent.size - (self._position - start) :])
        self.reporter.begin(self._setup, self._utterance, self._onset / RATE)

    def _follow(self, utterance: Utterance) -> None:
        """End the utterance, or run a closing pass, if this is the moment for it."""
        overdue, length = self._endpointer.quiet - self.schedule.endpoint, utterance.end - utterance.start
        if self.patience and 0 <= overdue < STEP:
            self.pauses.append((self._position - self.schedule.endpoint / 2) / RATE)
        if overdue >= (self.patience if length < PATIENT_LENGTH else 0) and not self.held:
            self._finish(utterance, "endpoint")
        elif length >= MAX_LENGTH:
            self._finish(utterance, "max_length")
        elif self.schedule.closing_is_due(utterance, self._endpointer):
            self._close(utterance)
            self._review(utterance)

    def _close(self, utterance: Utterance) -> None:
        if not self._endpointer.covered(utterance.closed):
            end = self._endpointer.audio_end
            utterance.close(utterance.end if end == self._position else end, self._due)

    def _peek_is_due(self, utterance: Utterance) -> bool:
        wanted = (self.partials or "keywords" in self._setup.spaces) and not self.reporter.sleeping_until
        fresh, waited = self._position - utterance.scored, self._position - max(self._onset, utterance.peeked)
        return self._live and wanted and self.schedule.peek_is_due(fresh, waited, self._endpointer.quiet)

    def _review(self, utterance: Utterance) -> None:
        """Act on what a pass found."""
        self.reporter.spot(ended=False)
        heard = utterance.heard()
        wordless = (
            utterance.scored - (heard[-1].end * RATE if heard else self._onset) >= self.schedule.endpoint + WORDLESS
        )
        paused = self._endpointer.covered(utterance.closed)
        if not self.held and (wordless or (paused and self._is_complete_command(utterance))):
            self._finish(utterance, "endpoint")
            return
        if self.partials and not is_hallucination(heard, self._peak):
            self.reporter.partial(utterance.read("words", ended=False).words if self._setup.grammar else heard)
        if paused and self._live:
            self.reporter.prepare()

    def _is_complete_command(self, utterance: Utterance) -> bool:
        grammar = self._setup.grammar
        words = [word.word for word in utterance.read("words", ended=True).words] if grammar else []
        return bool(grammar and words and grammar.is_complete(words))

    def _finish(self, utterance: Utterance, reason: Reason) -> None:
        reading = Reading([])
        if reason != "cancelled":
            self._close(utterance)
            if reason == "max_length" and utterance.closed == utterance.end:
                utterance.cut()
            reading = utterance.read("words", ended=True)
            if is_hallucination(reading.words, self._peak):
                reading = Reading([])
            if self.on_utterance:
                self.on_utterance(utterance)
        self._utterance = None
        end = self._position if reason == "cancelled" else min(self._position, utterance.closed)
        self.reporter.final(reading, reason, min(self._endpointer.speech_end, end) / RATE)
        spoken = bool(reading.words) or reading.rejected
        utterance.finish(keep=spoken)
        # A faint start that gave no words alone may yet do so as the next utterance's pre-roll.
        self._spent = end if spoken or reason != "endpoint" else utterance.start
        if reason == "max_length" and self._spent < self._position and self._endpointer.quiet < TAIL:
            self._begin(self._spent, self._spent)
