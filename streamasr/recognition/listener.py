"""Live recognition of one source, in the background."""

import gc
import threading
import time
from collections.abc import Callable
from typing import Self

from msgspec.structs import replace

from streamasr.audio.capture import Capture
from streamasr.audio.ring import SILENCE_DB
from streamasr.audio.sources import choose_source
from streamasr.errors import StreamasrError
from streamasr.protocol import Event, State, Status
from streamasr.recognition.recognizer import Recognizer, fetch_models
from streamasr.recognition.setup import build_setup
from streamasr.recognition.stream import Stream
from streamasr.recognition.transcriber import Transcriber
from streamasr.settings import Settings
from streamasr.text.spoken import spoken_words

TICK_SECONDS = 0.1
HEARTBEAT_SECONDS = 1.0
NO_SIGNAL_SECONDS = 3.0
LINGER_SECONDS = 0.3
"""How long capture outlasts a pause in mid-sentence, so that a key released early loses nothing."""
COMMAND_SECONDS = 2.0
NEED_RESTART: tuple[str, ...] = "model", "threads", "device", "input", "pub", "control", "history", "microphone"
NEED_RESTART += "streams", "wyoming", "websocket", "secure", "origins"


class Listener:
    """Calls `emit` with each event, from its own threads but never two at once. Any thread may call its methods.

    >>> with Listener(Settings(), print) as listener:
    ...     listener.wait()

    Leaving the block finishes the last utterance, and raises whatever stopped the listener early.
    """

    def __init__(
        self, settings: Settings, emit: Callable[[Event], None], partials_wanted: Callable[[], bool] = lambda: True
    ) -> None:
        self.settings = settings
        source = choose_source(settings)
        self._capture = Capture(source, settings.paused)
        self._deliver, self._partials_wanted = emit, partials_wanted
        self._transcriber: Transcriber | None = None
        self._capture_lock, self._emit_lock = threading.RLock(), threading.RLock()
        self._stopping, self._stopped = threading.Event(), threading.Event()
        self._error: Exception | None = None
        self._announced, self._announced_at = "", 0.0
        self._held = self._fetched = False
        self._recognition = self._thread(self._recognise)
        self._supervision = self._thread(self._supervise)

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

    def pause(self) -> None:
        """Finish the utterance and release the microphone."""
        with self._capture_lock:
            speaking = not self._transcriber or self._transcriber.stream.speaking
            self._capture.pause(LINGER_SECONDS if speaking else 0)
            self._tend()

    def resume(self, held: bool = False) -> None:
        """Return once audio flows. If `held`, as for push-to-talk, no silence ends the utterance."""
        with self._capture_lock:
            self._held = held
            if self._transcriber:
                self._transcriber.stream.held = held
                self.sleep("")
            self._capture.resume()
            self._tend()

    def flush(self) -> None:
        self._in_turn(Stream.flush)

    def cancel(self) -> None:
        self._in_turn(Stream.cancel)

    def configure(self, settings: Settings) -> None:
        """Use `settings` from the next utterance on. If any of them is refused, nothing changes."""
        if fixed := [name for name in NEED_RESTART if getattr(settings, name) != getattr(self.settings, name)]:
            raise StreamasrError(f"changing {', '.join(fixed)} needs a restart; nothing was changed")
        stream = self.transcriber.stream
        stream.setup, self.settings = build_setup(settings, stream.model, stream.setup.sources), settings

    def sleep(self, until: str) -> None:
        """Report nothing until the phrase `until` is said on its own. An empty phrase wakes it now."""
        self.transcriber.stream.reporter.sleeping_until = " ".join(spoken_words(until))

    @property
    def transcriber(self) -> Transcriber:
        if not self._transcriber:
            raise StreamasrError("the model is still loading; try again once it listens")
        return self._transcriber

    def status(self) -> Status:
        source, transcriber = self._capture.source, self._transcriber
        lag_ms, level_db = (transcriber.lag_ms, transcriber.level_db) if transcriber else (0.0, SILENCE_DB)
        pruning = transcriber.stream.schedule.budget.pruning if transcriber else self.settings
        return Status(self._state(), lag_ms, level_db, pruning.beam, pruning.max_active, source.origin, source.name)

    def _state(self) -> State:
        if self._stopped.is_set():
            return "stopped"
        if not self._transcriber:
            return "loading"
        if self._capture.paused:
            return "paused"
        if self._capture.lost_at is not None:
            return "no_device"
        if self._transcriber.stream.reporter.sleeping_until:
            return "asleep"
        return "no_signal" if self._transcriber.silent_seconds >= NO_SIGNAL_SECONDS else "listening"

    def _emit(self, event: Event) -> None:
        with self._emit_lock:
            self._deliver(event)

    def _in_turn(self, command: Callable[[Stream], list[Event]]) -> None:
        """Run `command` after the audio captured so far, and wait a little for its events to go out."""
        done = threading.Event()

        def run() -> None:
            assert self._transcriber
            self._transcriber.report(command(self._transcriber.stream))
            done.set()

        with self._capture_lock:
            marked = self._capture.mark(run)
        if marked and self._transcriber:
            done.wait(COMMAND_SECONDS)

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
        fetch_models(self.settings)
        self._fetched = True
        if not self._capture.source.can_wait:
            self._start_capture()
        transcriber = Transcriber(Recognizer(self.settings).stream(), self._emit, self._partials_wanted)
        gc.freeze()  # A full collection would walk all of numba's objects, and stall a pass for 100 ms.
        with self._capture_lock:
            self._start_capture()
            self._transcriber, transcriber.stream.held = transcriber, self._held
            self._tend()
        for ring in iter(self._capture.rings.get, None):
            transcriber.drain(ring)

    def _start_capture(self) -> None:
        with self._capture_lock:
            if not self._stopping.is_set():
                self._capture.start()

    def _supervise(self) -> None:
        try:
            self._guarded(self._watch)
            with self._capture_lock:
                self._capture.end()
            if self._fetched:  # A download is left for the next start.
                self._recognition.join()
            self._emit(replace(self.status(), state="stopped"))
        finally:
            gc.unfreeze()
            self._stopped.set()

    def _watch(self) -> None:
        while not self._stopping.is_set() and not self._capture.source.ended:
            with self._capture_lock:
                self._tend()
            self._stopping.wait(TICK_SECONDS)

    def _tend(self) -> None:
        if gap := self._capture.tend():
            self._emit(gap)
        status, now = self.status(), time.monotonic()
        if status.state != self._announced or now - self._announced_at >= HEARTBEAT_SECONDS - TICK_SECONDS / 2:
            self._announced, self._announced_at = status.state, now
            self._emit(status)
