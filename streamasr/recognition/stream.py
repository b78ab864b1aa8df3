"""One source of audio, from samples to events."""

import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from streamasr.audio.detector import STEP, Detector
from streamasr.audio.segmenter import MAX_LENGTH, POST_ROLL, Activity
from streamasr.errors import StreamasrError
from streamasr.models.encoding import Encoding
from streamasr.nn.scheduler import RunPass, run_alone
from streamasr.protocol import Event, Gap, Partial, Reason, Seconds
from streamasr.recognition.budget import Budget, PassCost
from streamasr.recognition.gate import Gate
from streamasr.recognition.setup import Setup
from streamasr.recognition.transcriber import LOOKAHEAD_FRAMES, Ending
from streamasr.recognition.transcribers import Tap, Transcribers
from streamasr.search.pruning import Pruning
from streamasr.speakers.log import VoiceLog
from streamasr.units import RATE, Floats, samples

LOUDEST = 1e6
"""Beyond this, or not a number, a sample is a fault and counts as zero."""
BLOCK, BRIDGEABLE, OVERLAP, FILE_REVIEW = samples(3000), samples(300), samples(1500), samples(2000)
LAST_SILENCE = samples(80)
"""A model drops a word that touches the end of its audio, and reads words into a longer sudden silence."""
STALE_SECONDS = 0.1
"""With more audio than this waiting, a partial would be out of date before it was computed."""


class Options(NamedTuple):
    """name: how its saved lattices begin. One that is not `live` gives no partials and has no latency budget.
    If it `reads_on`, its encoder waits beyond an endpoint for more speech as context, and its finals come later.
    voices: a log for the caller to label speakers from. Labels that the setup asks for are given as finals come."""

    name: str
    live: bool = True
    reads_on: bool = False
    run_pass: RunPass = run_alone
    new_detector: Callable[[], Detector] = Detector
    voices: VoiceLog | None = None


def voice_log(setup: Setup) -> VoiceLog | None:
    if setup.speakers == "channels":
        raise StreamasrError("speakers 'channels' is for files only: for live audio, use 'auto' or their number")
    return None if setup.speakers == "off" else VoiceLog(setup.projection, MAX_LENGTH + 2 * setup.model.timing.window)


class Stream:
    """Call its methods from one thread at a time. Each takes effect after the audio fed before it, and returns
    the events that follow. Of its `gate`, any thread may read the state and call `discard`."""

    def __init__(self, setup: Setup, options: Options, gate: Gate | None = None) -> None:
        self.setup, self.options, self.gate = setup, options, gate or Gate()
        model = setup.model
        self._detector, self._activity = options.new_detector(), Activity()
        voices = options.voices or voice_log(setup)
        self._encoding = Encoding(partial(model.encoder, options.live, options.run_pass), model.timing, voices)
        self._budget = Budget(model.timing)
        self._transcribers = Transcribers(options.name, self._encoding, self.gate, self._budget, options.live)
        self._own, self._sleeping_setup = self._transcribers.own, setup
        self._unstepped: Floats = np.zeros(0, np.float32)
        self._waiting: deque[Activity] = deque()
        self._spent = self._last_pass = 0
        self._held = self._partials = False
        self._due = 0.0

    @property
    def seconds(self) -> Seconds:
        """The stream's clock: all the audio fed or skipped."""
        return (self._activity.position + self._unstepped.size) / RATE

    @property
    def speaking(self) -> bool:
        return self._own.utterance is not None

    @property
    def active(self) -> int:
        """How many hypotheses the search holds."""
        return utterance.searches.words.active if (utterance := self._own.utterance) else 0

    @property
    def pruning(self) -> Pruning:
        return self._budget.prune(self.setup.pruning)

    def feed(self, audio: Floats, lag: Seconds = 0.0, partials: bool = True) -> list[Event]:
        """Take any amount of 16 kHz mono audio between -1 and 1. lag: how long its first sample has been waiting."""
        if audio.ndim != 1 or audio.dtype.kind != "f":
            raise StreamasrError(f"audio must be one channel of floats, not {audio.dtype} of shape {audio.shape}")
        self._due, self._partials = time.monotonic() - lag, partials
        stale = lag - audio.size / RATE >= STALE_SECONDS
        audio = np.concatenate([self._unstepped, np.where(abs(audio) < LOUDEST, audio, 0)], dtype=np.float32)
        whole = audio.size // STEP * STEP
        self._unstepped = audio[whole:].copy()
        for at in range(0, whole, BLOCK):
            block = audio[at : min(whole, at + BLOCK)].copy()
            for step, probability in zip(block.reshape(-1, STEP), self._detector.push(block).tolist(), strict=True):
                self._step(step, probability)
        if not stale and (partials or self._transcribers.taps_want_partials):
            self._partial_pass_if_due()
        return self._take_events()

    def flush(self) -> list[Event]:
        """Finish the utterance now. That may cut a word, so the next utterance hears the end of this one again."""
        grammar, start = self._current.grammar, self._encoding.start
        ending = self._break_off("flush")
        if ending and ending.words and self._activity.speaking and not grammar:
            self._spent = max(start, self._spent - OVERLAP)
            self.gate.cut([word for word in ending.words if word.end * RATE > self._spent], self.seconds)
        return self._take_events()

    def cancel(self) -> list[Event]:
        """Discard the utterance. Its final is empty."""
        self._break_off("cancelled")
        return self._take_events()

    def skip(self, seconds: Seconds, lost_to: str = "") -> list[Event]:
        """Move the clock over audio that was not captured, or with a `gap` over what was `lost_to` some cause.
        All but a brief skip ends the utterance."""
        gaps = [Gap(self.seconds, self.seconds + seconds, lost_to)] if lost_to else []
        if (count := max(0, round(seconds * RATE))) <= BRIDGEABLE:
            events = self.feed(np.zeros(count, np.float32), partials=self._partials)
        else:
            self._break_off("flush")
            self._spent = self._activity.position + count + self._unstepped.size
            self._detector, self._activity = self.options.new_detector(), Activity(self._spent)
            self._unstepped, events = self._unstepped[:0], self._take_events()
        self._transcribers.each_tap(lambda _, tap: list(map(tap.emit, gaps)))
        return [*events, *gaps]

    def hold(self, held: bool) -> list[Event]:
        """While it is held, as for push-to-talk, no pause ends the utterance."""
        self._held = held
        return []

    def configure(self, setup: Setup) -> list[Event]:
        """Use `setup` from the next utterance on."""
        self.setup = setup
        return []

    def sleep(self, phrase: str, setup: Setup) -> list[Event]:
        """Finish the utterance, and report nothing until `phrase` is said on its own. `setup` must hear it."""
        self._break_off("flush")
        self._sleeping_setup = setup
        self.gate.sleep(phrase)
        return self._take_events()

    def wake(self) -> list[Event]:
        if self.gate.sleeping_until:
            self._break_off("cancelled")
            self.gate.sleep("")
        return self._take_events()

    def open_tap(self, tap: Tap) -> list[Event]:
        self._transcribers.open(tap)
        return []

    def close_tap(self, tap: Tap) -> list[Event]:
        """Its last words are read from partial passes, since a final one would change those of the others."""
        encoding, settled = self._encoding, -1
        wanted = encoding.running and not (self._activity.paused or self._partials_decide)
        while wanted and settled < encoding.latest.settled:
            settled = encoding.latest.settled
            encoding.partial_pass(quick=False)
        self._transcribers.close(tap, self._activity)
        return []

    @property
    def _current(self) -> Setup:
        return utterance.setup if (utterance := self._own.utterance) else self.setup

    @property
    def _is_held(self) -> bool:
        """The phrase that ends a sleep needs its endpoints."""
        return self._held and not self.gate.sleeping_until

    @property
    def _read_on(self) -> int:
        """How long after an endpoint the segment waits for more speech."""
        timing, own = self._encoding.timing, self._own
        if self.options.reads_on or self._is_held:
            # A segment that fills the window has context enough, and going on would mean encoding some of it twice.
            return timing.read_on * (self._activity.speech_end - self._encoding.start < timing.window)
        # A string of lone words makes the model fall silent, so those are heard one by one.
        return timing.read_on * (self.options.live and timing.joins and bool(own.utterance or own.may_go_on))

    @property
    def _is_context(self) -> bool:
        """Whether the segment is worth keeping for the next."""
        return self._own.spoken_until > self._encoding.start and not self._own.strayed

    @property
    def _partials_decide(self) -> bool:
        """Whether a final may depend on partial passes. They then keep to the audio's clock, whoever listens."""
        return bool(self._current.spaces.keywords or self._current.results.early_punctuation)

    def _take_events(self) -> list[Event]:
        events = self._own.reporter.take_events()
        return events if self._partials else [event for event in events if not isinstance(event, Partial)]

    def _step(self, audio: Floats, probability: float) -> None:
        self._activity = activity = self._activity.after(probability)
        encoding, setup = self._encoding, self._current
        encoding.push(audio, activity.position)
        if activity.speaking and not encoding.running:
            encoding.begin_segment(max(self._spent, activity.audio_start), self._own.language(setup))
            self._last_pass = activity.onset
        over = encoding.running and activity.silence >= setup.segmenter.endpoint + self._read_on
        if encoding.running:
            heard, settled = encoding.final.heard, encoding.position(encoding.final.settled)
            due = setup.schedule.final_pass_is_due(activity, heard, settled, self.options.live)
            if due or (over and not activity.covered_by(heard)):
                self._pass(partial(encoding.final_pass, activity.audio_end), final=True)
        self._waiting.append(activity)
        if over:
            encoding.settle_all()
        self._catch_up(self.options.live or over or not encoding.running)
        if over:
            self._end_segment()
        elif self._partials_decide:
            self._partial_pass_if_due()

    def _partial_pass_if_due(self) -> None:
        schedule, activity, effort = self._current.schedule, self._activity, self._budget.encoder_effort
        wanted = self.options.live and self._encoding.running and not self.gate.sleeping_until
        if wanted and schedule.partial_pass_is_due(activity, self._last_pass, effort, self._own.awaits_first_word):
            self._pass(partial(self._encoding.partial_pass, schedule.is_quick(activity, effort)), final=False)

    def _pass(self, encode: Callable[[], None], final: bool) -> None:
        """Live, each pass is searched and reported at once. A file's frames wait for `_catch_up`."""
        encoding, activity, self._last_pass = self._encoding, self._activity, self._activity.position
        encoding.release(self._transcribers.first_needed)
        began, settled = time.monotonic(), encoding.latest.settled
        encode()
        if not self.options.live:
            return
        encoded = time.monotonic()
        self._transcribers.each(lambda transcriber: transcriber.search(activity, encoding.latest))
        now, count = time.monotonic(), (encoding.latest.settled - settled) * encoding.timing.frame
        cost = PassCost(1000 * (now - self._due), 1000 * (encoded - began), 1000 * (now - encoded), count)
        self._budget.observe(cost, self._current.schedule.latency_budget_ms)
        self._own.report(self._partials or self._partials_decide)
        self._transcribers.each_tap(lambda transcriber, tap: transcriber.report(tap.partials))
        if final:
            self._transcribers.each(lambda transcriber: transcriber.weigh(activity))

    def _catch_up(self, all_the_way: bool) -> None:
        """Take the transcribers through the steps whose frames are there. In a file, they trail the encoder."""
        encoding = self._encoding
        ready = encoding.position(encoding.final.settled) - LOOKAHEAD_FRAMES * encoding.timing.frame
        while self._waiting and (all_the_way or self._waiting[0].position <= ready):
            activity = self._waiting.popleft()
            pause_begins = POST_ROLL <= activity.silence < POST_ROLL + STEP
            if not self.options.live and (pause_begins or activity.position % FILE_REVIEW < STEP):
                self._own.search(activity, encoding.final, activity.audio_end)
                self._own.weigh(activity)
            self._transcribers.follow(activity, self._is_held, self.setup, self._sleeping_setup)

    def _break_off(self, reason: Reason) -> Ending | None:
        """End the segment, and every utterance, here."""
        encoding, activity = self._encoding, self._activity
        wanted = reason != "cancelled" or self._waiting
        if wanted and encoding.running and not activity.covered_by(encoding.final.heard):
            if activity.audio_end < activity.position:
                encoding.final_pass(activity.audio_end)
            else:
                encoding.break_off(self._unstepped, min(encoding.timing.word_tail, LAST_SILENCE))
        encoding.settle_all()
        self._catch_up(all_the_way=True)
        ending = self._transcribers.finish(activity, reason)
        if encoding.running:
            encoding.end_segment(keep=reason != "cancelled" and self._is_context)
        self._spent = activity.position + self._unstepped.size
        return ending

    def _end_segment(self) -> None:
        """A faint start that gave no words alone may yet do so as the next segment's pre-roll."""
        encoding = self._encoding
        self._spent = encoding.final.heard if self._own.spoken_until > encoding.start else encoding.start
        encoding.end_segment(keep=self._is_context)
