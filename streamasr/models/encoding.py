"""Runs a stream's encoder over its segments, and keeps the frames until every search has read them."""

from collections import deque
from collections.abc import Callable
from itertools import islice
from math import ceil
from typing import NamedTuple

import numpy as np

from streamasr.audio.detector import STEP
from streamasr.audio.segmenter import MAX_LENGTH
from streamasr.models.model import Frames, StreamingEncoder, Timing
from streamasr.speakers.log import VoiceLog
from streamasr.units import Floats

SHORTEST = 2 * STEP
"""Less audio may not make a frame."""


class View(NamedTuple):
    """The frames as a pass left them, each with its position. The pass heard audio up to position `heard`."""

    frames: list[tuple[int, Floats]]
    settled: int = 0
    heard: int = 0


class Encoding:
    """Frames are numbered through all the segments. The current segment has audio from position `start`, and
    frames from number `first` on. Those before number `oldest` are gone.

    final: the view after the last final pass. latest: that after the last pass of either kind.
    voices: where final passes' frames are also kept, if speakers are to be told apart.
    """

    def __init__(
        self, new_encoder: Callable[[], StreamingEncoder], timing: Timing, voices: VoiceLog | None = None
    ) -> None:
        self.voices = voices
        self._new_encoder, self._encoder, self.timing = new_encoder, new_encoder(), timing
        self._steps: deque[Floats] = deque(maxlen=(MAX_LENGTH + 2 * timing.window) // STEP)
        self.final = self.latest = View([])
        self.running = False
        self.start = self.first = self.oldest = self._position = self._size = 0

    def push(self, step: Floats, position: int) -> None:
        """Take the step of audio that ends at `position`."""
        if position != self._position + STEP:
            self._steps.clear()
        self._steps.append(step)
        self._position = position
        if self.running:
            self._encoder.push(step)

    def audio(self, start: int, end: int) -> Floats:
        origin = self._position - len(self._steps) * STEP
        skipped = max(0, start - origin) // STEP
        steps = islice(self._steps, skipped, max(0, end - origin) // STEP + 1)
        origin += skipped * STEP
        return np.concatenate([np.zeros(0, np.float32), *steps])[max(0, start - origin) : max(0, end - origin)]

    def alone(self, start: int, end: int, language: str) -> Floats:
        """Return the frames of some recent audio, encoded with no context."""
        encoder = self._new_encoder()
        encoder.begin_segment(language)
        encoder.push(self.audio(start, end + STEP))
        return encoder.final_pass(end - start).values

    def begin_segment(self, start: int, language: str) -> None:
        self.running, self.start, self.first = True, start, self.end
        self.final = self.latest = self.final._replace(heard=start)
        self._encoder.begin_segment(language)
        self._encoder.push(self.audio(start, self._position))

    @property
    def end(self) -> int:
        """The number after the last frame of a final pass."""
        return self.oldest + len(self.final.frames)

    def position(self, frame: int) -> int:
        """Return where a frame begins."""
        if frame < self.first:
            return self.final.frames[frame - self.oldest][0]
        return self.start + (frame - self.first) * self.timing.frame

    def frame_from(self, position: float) -> int:
        """Return the number of the segment's first frame that begins at or after `position`."""
        return self.first + max(0, ceil((position - self.start) / self.timing.frame))

    def partial_pass(self, quick: bool) -> None:
        if self._position - self.start >= SHORTEST:
            self._store(self._encoder.partial_pass(quick), self._position)

    def final_pass(self, end: int) -> None:
        while self.final.heard < end and end - self.start >= SHORTEST:
            heard = min(end, self.position(self.final.settled) + self.timing.window)
            self._store(self._encoder.final_pass(heard - self.start), heard)
            self.final = self.latest

    def break_off(self, rest: Floats, silence: int) -> None:
        """Make a final pass over all the audio, the `rest` after the last step, and some `silence`."""
        self._encoder.push(np.pad(rest, (0, silence)))
        self.final_pass(self._position + rest.size + silence)
        self.final = self.latest = self.final._replace(heard=self._position + rest.size)

    def _store(self, new: Frames, heard: int) -> None:
        old, self._size = self.latest, new.values.shape[1]
        rows = [(self.position(number), row) for number, row in enumerate(new.values, old.settled)]
        if self.voices and new.lower is not None:
            self.voices.store([at + self.timing.frame // 2 for at, _ in rows], new.lower)
        self.latest = View(old.frames[: old.settled - self.oldest] + rows, old.settled + new.settled, heard)

    def settle_all(self) -> None:
        """The segment is to have no more passes."""
        self.final = self.latest = self.final._replace(settled=self.end)

    def end_segment(self, keep: bool) -> None:
        self._encoder.end_segment(keep)
        self.running = False

    def read(self, view: View, first: int, until: float) -> tuple[list[int], Floats]:
        """Return the positions and values of the frames from number `first` on that begin before `until`."""
        frames = [frame for frame in view.frames[first - self.oldest :] if frame[0] < until]
        return [at for at, _ in frames], np.array([row for _, row in frames], np.float32).reshape(-1, self._size or 1)

    def release(self, first: int) -> None:
        """Let go of the settled frames before number `first`."""
        count = max(0, min(first, self.final.settled) - self.oldest)
        self.final, self.latest = (view._replace(frames=view.frames[count:]) for view in (self.final, self.latest))
        self.oldest += count
