"""All that reads a stream's frames: its own transcriber and one for each tap, behind one gate."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from streamasr.audio.segmenter import Activity
from streamasr.models.encoding import Encoding
from streamasr.protocol import Event, Reason
from streamasr.recognition.budget import Budget
from streamasr.recognition.gate import Gate
from streamasr.recognition.setup import Setup
from streamasr.recognition.transcriber import Ending, Transcriber
from streamasr.units import RATE


class Tap(NamedTuple):
    """One more search over a stream's frames. `emit` gets its events. Should it fail, `fail` gets the error."""

    setup: Setup
    name: str
    partials: bool
    emit: Callable[[Event], None]
    fail: Callable[[Exception], None]


def deliver(transcriber: Transcriber, tap: Tap) -> None:
    for event in transcriber.reporter.take_events():
        tap.emit(event)


class Transcribers:
    """Only the stream's `own` can move the gate."""

    def __init__(self, name: str, encoding: Encoding, gate: Gate, budget: Budget, live: bool) -> None:
        self._encoding, self._gate, self._budget = encoding, gate, budget
        self.own = Transcriber(name, encoding, gate, budget, live)
        self._taps: dict[Transcriber, Tap] = {}

    @property
    def first_needed(self) -> int:
        return min(transcriber.first_needed for transcriber in (self.own, *self._taps))

    @property
    def taps_want_partials(self) -> bool:
        return any(tap.partials for tap in self._taps.values())

    def open(self, tap: Tap) -> None:
        self._taps[Transcriber(tap.name, self._encoding, self._gate, self._budget, live=True)] = tap

    def close(self, closed: Tap, activity: Activity) -> None:
        self.each_tap(lambda its, tap: tap is closed and its.finish(activity, "flush", self._encoding.latest))
        self._taps = {transcriber: tap for transcriber, tap in self._taps.items() if tap is not closed}

    def each(self, act: Callable[[Transcriber], object]) -> None:
        act(self.own)
        self.each_tap(lambda transcriber, _: act(transcriber))

    def each_tap(self, act: Callable[[Transcriber, Tap], object]) -> None:
        """A tap that fails is closed, and takes nothing else with it."""
        for transcriber, tap in list(self._taps.items()):
            try:
                act(transcriber, tap)
                deliver(transcriber, tap)
            except Exception as error:
                del self._taps[transcriber]
                with suppress(Exception):  # Its subscribers are still owed a final.
                    transcriber.finish(Activity(), "cancelled", self._encoding.final)
                    deliver(transcriber, tap)
                tap.fail(error)

    def follow(self, activity: Activity, held: bool, awake: Setup, asleep: Setup) -> None:
        """Take one step of the audio. The setups are those for an utterance that begins."""
        own, gate = self.own, self._gate
        self._tell_gate(own.follow(activity, held))
        self.each_tap(lambda its, _: its.follow(activity))
        if own.begins(activity):
            setup = asleep if gate.sleeping_until else awake
            start, onset = self._encoding.position(own.first_needed), own.onset(activity) / RATE
            if not (gate.is_open and gate.lets_in(onset, setup.wake)):  # No tap's utterance lasts through a shut gate.
                self.each_tap(lambda its, _: its.finish(activity, "endpoint", self._encoding.final, start))
            gate.begin(start / RATE, onset, setup.wake)
            own.begin(setup, activity)
        self.each_tap(lambda its, tap: its.begin(tap.setup, activity) if its.begins(activity) else None)

    def finish(self, activity: Activity, reason: Reason) -> Ending | None:
        """End every utterance, and return how the stream's own did."""
        self._tell_gate(ending := self.own.finish(activity, reason, self._encoding.final))
        self.each_tap(lambda its, _: its.finish(activity, reason, self._encoding.final))
        return ending

    def _tell_gate(self, ending: Ending | None) -> None:
        if ending:
            self._gate.end(ending.words, ending.awake_until)
