"""One source of audio: finds its utterances, schedules their passes, and reports them as events."""

import time
from collections import deque
from math import inf
from statistics import fmean

import numpy as np

from streamasr.acoustic.detector import STEP, Detector
from streamasr.acoustic.model import AcousticModel
from streamasr.errors import StreamasrError
from streamasr.protocol import Alternative, Event, Final, Partial, Reason, Seconds, Speech, Word
from streamasr.recognition.budget import Budget
from streamasr.recognition.endpointer import ONSET_STEPS, TAIL, Endpointer
from streamasr.recognition.setup import Setup
from streamasr.recognition.stability import count_stable
from streamasr.recognition.utterance import Utterance
from streamasr.search.pruning import Pruning
from streamasr.units import RATE, Floats, samples

MAX_LENGTH = samples(30_000)
RECENT = samples(3000)
"""Audio kept for pre-roll, and for the words after a cut."""
WORDLESS = samples(2000)
"""Sound that passes for speech but gives no word for this long, beyond the endpoint, ends the utterance."""
BRIDGEABLE = samples(300)
LAST_PEEK = samples(60)
"""How far into a pause its peek comes. There are no more until speech resumes."""
CLOSING_COST = 0.04
"""Seconds that a closing pass takes for each second of audio. A fixed guess, so that load never changes finals."""
MIN_WINDOW = samples(4800)
FINAL_SLACK = samples(100)
LATTICE_BEAM = 12.0


class Stream:
    """Call its methods from one thread at a time.

    Any thread may turn `partials` off, to save their cost, or replace `setup` from the next utterance on.
    """

    def __init__(self, model: AcousticModel, setup: Setup, live: bool) -> None:
        self.partials = self._live = live
        self.model, self._scorer = model, model.scorer()
        self._detector, self._endpointer = Detector(), Endpointer()
        self._recent: deque[Floats] = deque(maxlen=RECENT // STEP)
        self._unstepped: Floats = np.zeros(0, np.float32)
        self._position = self._spent = self._count = 0
        self._utterance: Utterance | None = None
        self._shown: list[Word] = []
        self._events: list[Event] = []
        self._due = self._onset = 0.0
        self.setup = setup
        self._adopt(setup)

    def _adopt(self, setup: Setup) -> None:
        self._setup, settings = setup, setup.settings
        limit_ms = settings.latency_budget if self._live else inf
        self.budget = Budget(limit_ms, Pruning(settings.beam, settings.max_active, LATTICE_BEAM))
        self._window = round(min(self.model.window, max(MIN_WINDOW, limit_ms / 1000 / CLOSING_COST * RATE)))
        self._endpoint = samples(settings.endpoint)

    @property
    def seconds(self) -> Seconds:
        """The stream's clock: all the audio fed or skipped."""
        return (self._position + self._unstepped.size) / RATE

    @property
    def speaking(self) -> bool:
        return self._utterance is not None

    def feed(self, audio: Floats, lag: Seconds = 0.0) -> list[Event]:
        """Take any amount of 16 kHz mono audio between -1 and 1. lag: how long it has been waiting."""
        if audio.ndim != 1 or audio.dtype.kind != "f":
            raise StreamasrError(f"audio must be one channel of floats, not {audio.dtype} of shape {audio.shape}")
        self._due = time.monotonic() - lag
        audio = np.concatenate([self._unstepped, np.nan_to_num(audio, posinf=0, neginf=0)], dtype=np.float32)
        whole = audio.size // STEP * STEP
        self._unstepped = audio[whole:]
        for at in range(0, whole, RECENT):
            block = audio[at : min(whole, at + RECENT)]
            for step, probability in zip(block.reshape(-1, STEP), self._detector.push(block), strict=True):
                self._step(step, probability)
        if self._utterance and self.partials and self._peek_is_due(self._utterance):
            self._utterance.peek(self._due)
            self._review(self._utterance)
        return self._take_events()

    def flush(self) -> list[Event]:
        """Finish the utterance now."""
        if utterance := self._utterance:
            self._due = time.monotonic()
            utterance.push(self._unstepped)
            self._finish(utterance, "flush")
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

    def _take_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    def _step(self, audio: Floats, probability: float) -> None:
        self._position += STEP
        self._recent.append(audio)
        self._endpointer.hear(probability, self._position)
        if self._utterance:
            self._utterance.push(audio)
            self._schedule(self._utterance)
        elif self._endpointer.onset:
            self._begin(max(self._spent, self._endpointer.audio_start), self._position - ONSET_STEPS * STEP)

    def _begin(self, start: int, onset: int) -> None:
        if self.setup is not self._setup:
            self._adopt(self.setup)
        self._count += 1
        self._onset, self._shown = max(start, onset) / RATE, []
        self._utterance = Utterance(self.model, self._setup.language, self._scorer, self.budget, start)
        recent = np.concatenate(self._recent)
        self._utterance.push(recent[recent.size - (self._position - start) :])
        self._events.append(Speech(self._count, True, self._onset))

    def _schedule(self, utterance: Utterance) -> None:
        """End the utterance, or run a closing pass, if this is the moment for it."""
        if self._endpointer.quiet >= self._endpoint:
            self._finish(utterance, "endpoint")
        elif utterance.end - utterance.start >= MAX_LENGTH:
            self._finish(utterance, "max_length")
        elif self._closing_is_due(utterance):
            self._close(utterance)
            self._review(utterance)

    def _closing_is_due(self, utterance: Utterance) -> bool:
        """One is due when the window is full, or in a pause if waiting for the endpoint would make the final
        late. Should speech resume, that pass is no waste: it settles all but the last of what it covers."""
        quiet, unsettled = self._endpointer.quiet, self._endpointer.audio_end - utterance.settled
        if utterance.closed >= self._endpointer.speech_end + TAIL:
            return False
        late = quiet >= TAIL and quiet + unsettled * CLOSING_COST >= self._endpoint + FINAL_SLACK
        return unsettled >= self._window or (self._live and late)

    def _close(self, utterance: Utterance) -> None:
        if not self._endpointer.covered(utterance.closed):
            end = self._endpointer.audio_end
            utterance.close(utterance.end if end == self._position else end, self._due)

    def _peek_is_due(self, utterance: Utterance) -> bool:
        quiet, fresh = self._endpointer.quiet, self._position - utterance.scored
        if quiet >= LAST_PEEK:
            return quiet < min(fresh, TAIL) and not self.budget.hurry
        return min(fresh, self._position - self._onset * RATE) >= self.budget.peek_interval

    def _review(self, utterance: Utterance) -> None:
        """Report what a pass found."""
        words, heard = utterance.leading(), utterance.scored / RATE
        if heard - (words[-1].end if words else self._onset) >= (self._endpoint + WORDLESS) / RATE:
            self._finish(utterance, "endpoint")
        elif self.partials and (words or self._shown):
            stable, text = count_stable(words, self._shown, heard), " ".join(word.word for word in words)
            self._events.append(Partial(self._count, words, stable, text, words[0].start if words else heard, heard))
            self._shown = words

    def _finish(self, utterance: Utterance, reason: Reason) -> None:
        lattice = None
        if reason != "cancelled":
            self._close(utterance)
            if reason == "max_length" and utterance.closed == utterance.end:
                utterance.cut()
            lattice = utterance.ended()
        words = utterance.words(lattice)
        utterance.finish(keep=bool(words))
        self._utterance, self._spent = None, min(self._position, max(utterance.start, utterance.closed))
        end = max(
            self._onset,
            min(self._endpointer.speech_end, self._position if lattice is None else self._spent) / RATE,
        )
        self._events.append(Speech(self._count, False, self._onset, end))
        if lattice and words:
            sentences = lattice.sentences(self._setup.settings.nbest) if self._setup.settings.nbest else []
            alternatives = [Alternative(" ".join(span.word for span in spans), score) for spans, score in sentences]
            text, confidence = " ".join(word.word for word in words), fmean(word.confidence for word in words)
            self._events.append(
                Final(self._count, reason, words[0].start, words[-1].end, text, words, confidence, alternatives)
            )
        else:
            self._events.append(Final(self._count, reason if reason == "cancelled" else "no_speech", self._onset, end))
        if reason == "max_length" and self._spent < self._endpointer.speech_end:
            self._begin(self._spent, self._spent)
