"""Files and standard input as live sources."""

import os
import threading
import time
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from streamasr.audio.files import read_blocks
from streamasr.audio.ring import CAPACITY_SECONDS, Ring
from streamasr.paths import user_path
from streamasr.units import RATE, Floats, samples

BLOCK = samples(20)


def from_pcm(data: bytes) -> Floats:
    return np.frombuffer(data, "<i2", len(data) // 2) / np.float32(32768)


def to_pcm(audio: Floats) -> bytes:
    return (audio * 32768).round().clip(-32768, 32767).astype("<i2").tobytes()


def read_pcm(descriptor: int) -> Iterator[Floats]:
    """Yield 16-bit little-endian samples as they come."""
    data = b""
    while more := os.read(descriptor, RATE):
        data += more
        yield from_pcm(data)
        data = data[len(data) // 2 * 2 :]


class Playback:
    """Once opened, the blocks run on to their end. Those that come while it is closed are discarded."""

    stalled = False

    def __init__(self, name: str, blocks: Iterable[Floats], paced: bool) -> None:
        self.name, self.can_wait = name, paced
        self.origin = time.time()
        self._ring: Ring | None = None
        self._position = 0
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._play, args=[blocks], name="playback", daemon=True)

    @classmethod
    def of(cls, name: str, track: int = 0) -> Playback:
        """Return standard input for "-", and otherwise the named file at the pace of real time."""
        if name == "-":
            return cls("standard input", read_pcm(0), paced=False)
        blocks = read_blocks(user_path(name), track)
        blocks = chain(list(islice(blocks, 1)), blocks)  # A file that cannot be read fails now.
        return cls(name, (block[at : at + BLOCK] for block in blocks for at in range(0, block.size, BLOCK)), paced=True)

    @property
    def ended(self) -> bool:
        if self._error:
            raise self._error
        return self._thread.ident is not None and not self._thread.is_alive()

    def open(self) -> Ring:
        self._ring = ring = Ring(RATE, 1, self._position / RATE)
        if self._thread.ident is None:
            self.origin = time.time()
            self._thread.start()
        return ring

    def close(self) -> None:
        ring, self._ring = self._ring, None
        if ring:
            ring.close()

    def _play(self, blocks: Iterable[Floats]) -> None:
        try:
            for block in blocks:
                if self.can_wait:
                    time.sleep(max(0.0, self.origin + (self._position + block.size) / RATE - time.time()))
                # Unlike a microphone, a pipe's writer can be held up, so nothing need be dropped.
                while (ring := self._ring) and ring.backlog > CAPACITY_SECONDS - 2:
                    time.sleep(0.05)
                if ring:
                    ring.write(block[:, None])
                self._position += block.size
        except Exception as error:
            self._error = error
