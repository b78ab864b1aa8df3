"""Live recognition of one source, in the background."""

import gc
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from typing import NamedTuple, Self

from msgspec.structs import replace

from streamasr.audio.capture import Capture
from streamasr.audio.ring import SILENCE_DB, Ring
from streamasr.audio.sources import SourceSettings, choose_source
from streamasr.errors import StreamasrError
from streamasr.language.own_words import Stamp, words_stamp
from streamasr.models.catalogue import fetch_model
from streamasr.protocol import Event, State, Status
from streamasr.recognition.feeder import Command, Feeder
from streamasr.recognition.gate import Gate
from streamasr.recognition.recognizer import Recognizer
from streamasr.recognition.setup import Setup, build_setup, sleeping_setup
from streamasr.recognition.stream import Stream
from streamasr.settings import NEED_RESTART, Settings
from streamasr.text.spoken import spoken_words

TICK_SECONDS, HEARTBEAT_SECONDS, COMMAND_SECONDS, NO_SIGNAL_SECONDS = 0.1, 1.0, 2.0, 3.0
LINGER_SECONDS = 0.3
"""How long capture outlasts a pause in mid-sentence, so that a key released early loses nothing."""


class Configuration(NamedTuple):
    """words: the state of the user's own word list when the setup was built."""

    settings: Settings
    setup: Setup
    words: Stamp


def stamp_for(settings: Settings) -> Stamp:
    return words_stamp() if settings.own_words and not settings.grammar else None


class Listener:
    """Calls `emit` with each event, from its own threads but never two at once. Any thread may call its methods,
    each of which takes effect after the audio captured so far.

    >>> with Listener(Settings(), print) as listener:
    ...     listener.wait()

    Leaving the block finishes the last utterance, and raises whatever stopped the listener early.
    """

    def __init__(
        self, settings: Settings, emit: Callable[[Event], None], partials_wanted: Callable[[], bool] = lambda: True
    ) -> None:
        self.settings, self.gate, self.held = settings, Gate(), False
        self._capture = Capture(choose_source(settings.part(SourceSettings)), settings.paused)
        self._deliver, self._partials_wanted = emit, partials_wanted
        self._feeder: Feeder | None = None
        self._lock = threading.RLock()
        self._stopping, self._stopped = threading.Event(), threading.Event()
        self._error: Exception | None = None
        self._announced, self._announced_at, self._fetched = "", 0.0, False
        self._recognition = self._thread(self._recognise)
        self._supervision = self._thread(self._supervise)
        self._learning = threading.Thread()

    def __enter__(self) -> Self:
        self._recognition.start()
        self._supervision.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._supervision.join()
        if self._error:
            raise self._error

    def wait(self, seconds: float | None = None) -> bool:
        """Return True once the input has ended or `stop` was called, and the last event is out."""
        return self._stopped.wait(seconds)

    def stop(self) -> None:
        self._stopping.set()

    @property
    def paused(self) -> bool:
        return self._capture.paused

    @property
    def seconds(self) -> float:
        """How far the stream's clock has come."""
        return self._feeder.stream.seconds if self._feeder else 0.0

    def pause(self) -> None:
        """Finish the utterance and release the microphone."""
        with self._lock:
            self._capture.pause(LINGER_SECONDS if not self._feeder or self._feeder.stream.speaking else 0)
            self._tend()

    def resume(self, held: bool = False, wake: bool = True) -> None:
        """Return once audio flows. If `held`, as for push-to-talk, no silence ends the utterance."""
        with self._lock:
            if self.paused and self._capture.ring:  # The pause has yet to finish its utterance.
                self.submit(Stream.flush)
            self._capture.resume()
            self.held, asleep = held, bool(self.gate.sleeping_until)
            done = self.submit(lambda stream: stream.hold(held) + (stream.wake() if wake else []))
        self._await(done, COMMAND_SECONDS * asleep)

    def flush(self) -> None:
        self._await(self.submit(Stream.flush))

    def cancel(self) -> None:
        """After a pause, this overtakes the finals that the pause has yet to give."""
        with self._lock:
            if self.paused:
                self.gate.discard(*self._capture.release())
            done = self.submit(Stream.cancel)
        self._await(done)

    def sleep(self, until: str) -> None:
        """Report nothing until the phrase `until` is said on its own. An empty phrase wakes it now."""
        command: Command = Stream.wake
        if phrase := " ".join(spoken_words(until)):
            setup = sleeping_setup(self.settings, self.configuration.setup.model, phrase)
            command = partial(Stream.sleep, phrase=phrase, setup=setup)
        self._await(self.submit(command))

    @property
    def configuration(self) -> Configuration:
        if not self._feeder:
            raise StreamasrError("the model is still loading; try again once it listens")
        return self._configuration

    def compile(self, settings: Settings) -> Configuration:
        if fixed := [name for name in NEED_RESTART if getattr(settings, name) != getattr(self.settings, name)]:
            raise StreamasrError(f"changing {', '.join(fixed)} needs a restart; nothing was changed")
        words = stamp_for(settings)
        return Configuration(settings, build_setup(settings, self.configuration.setup.model), words)

    def configure(self, configuration: Configuration) -> None:
        """Use it from the next utterance on."""
        with self._lock:
            self.settings, self._configuration = configuration.settings, configuration
            self.submit(partial(Stream.configure, setup=configuration.setup))

    def _follow_words(self) -> None:
        """Compiling may take longer than a heartbeat, so it has a thread of its own."""
        if self._feeder and stamp_for(self.settings) != self._configuration.words and not self._learning.is_alive():
            self._learning = threading.Thread(target=self._learn_words, name="words", daemon=True)
            self._learning.start()

    def _learn_words(self) -> None:
        old = self._configuration
        new = old._replace(words=stamp_for(old.settings))
        try:
            new = self.compile(old.settings)
        except Exception as error:  # No edit of a file may end the listening.
            logging.getLogger(__name__).error("your words stay as they were: %s", error)
        with self._lock:
            if self._configuration is old:
                self.configure(new)

    def submit(self, command: Command) -> Future[None]:
        """Have `command` run on the stream, in its turn. It is done once its events are out."""
        done: Future[None] = Future()
        done.set_running_or_notify_cancel()

        def run() -> None:
            assert self._feeder
            self._feeder.obey(command)
            done.set_result(None)

        with self._lock:
            self._capture.mark(run)
        return done

    def _await(self, done: Future[None], seconds: float = COMMAND_SECONDS) -> None:
        if self._feeder and threading.current_thread() is not self._recognition:
            wait([done], seconds)
        with self._lock:
            self._tend()

    def status(self) -> Status:
        source, feeder = self._capture.source, self._feeder
        lag_ms, level_db = (feeder.lag_ms, feeder.level_db) if feeder else (0.0, SILENCE_DB)
        pruning = feeder.stream.pruning if feeder else self.settings
        return Status(self._state(), lag_ms, level_db, pruning.beam, pruning.max_active, source.origin, source.name)

    def _state(self) -> State:
        if self._stopped.is_set():
            return "stopped"
        if not self._feeder:
            return "loading"
        if self._capture.paused:
            return "paused"
        if self._capture.lost_at is not None:
            return "no_device"
        if self.gate.sleeping_until:
            return "asleep"
        return "no_signal" if self._feeder.silent_seconds >= NO_SIGNAL_SECONDS else "listening"

    def _emit(self, event: Event) -> None:
        with self._lock:
            self._deliver(event)

    def _thread(self, work: Callable[[], None]) -> threading.Thread:
        return threading.Thread(target=self._guarded, args=[work], name=work.__name__, daemon=True)

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception as error:
            self._error = self._error or error
        self.stop()

    def _recognise(self) -> None:
        """A download can outlast the ring, so it comes first. Loading cannot, so capture runs meanwhile."""
        fetch_model(self.settings.model)
        self._fetched = True
        if not self._capture.source.can_wait:
            self._start_capture()
        words = stamp_for(self.settings)
        stream = Recognizer(self.settings).stream(gate=self.gate)
        self._configuration = Configuration(self.settings, stream.setup, words)
        feeder = Feeder(stream, self._emit, self._partials_wanted)
        gc.freeze()  # A full collection would walk all of numba's objects, and stall a pass for 100 ms.
        with self._lock:
            self._start_capture()
            self._feeder = feeder
            self._tend()
        for item in iter(self._capture.queue.get, None):
            feeder.drain(item) if isinstance(item, Ring) else item()

    def _start_capture(self) -> None:
        with self._lock:
            if not self._stopping.is_set():
                self._capture.start()

    def _supervise(self) -> None:
        try:
            self._guarded(self._watch)
            with self._lock:
                self._capture.end()
            if self._fetched:  # A download is left for the next start.
                self._recognition.join()
            self._emit(replace(self.status(), state="stopped"))
        finally:
            gc.unfreeze()
            self._stopped.set()

    def _watch(self) -> None:
        while not self._stopping.is_set() and not self._capture.source.ended:
            with self._lock:
                self._tend()
            self._follow_words()
            self._stopping.wait(TICK_SECONDS)

    def _tend(self) -> None:
        if gap := self._capture.tend():
            self._emit(gap)
        status, now = self.status(), time.monotonic()
        if status.state != self._announced or now - self._announced_at >= HEARTBEAT_SECONDS - TICK_SECONDS / 2:
            self._announced, self._announced_at = status.state, now
            self._emit(status)
