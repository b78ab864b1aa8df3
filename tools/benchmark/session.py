"""Plays audio into a real daemon and records what a subscriber receives."""

import multiprocessing
import subprocess
import tempfile
import threading
import time
from typing import NamedTuple

import numpy as np
import psutil

from streamasr.audio.files import read_audio
from streamasr.audio.playback import to_pcm
from streamasr.client import Client
from streamasr.protocol import Final, Status
from streamasr.units import RATE, samples
from tools.benchmark.files import STREAMASR

BLOCK = samples(20)


class Session(NamedTuple):
    """events: each with the second, on the audio's clock, at which it arrived."""

    events: list
    cpu: float
    peak_mb: float
    start_seconds: float

    def of(self, kind):
        return [(arrival, event) for arrival, event in self.events if isinstance(event, kind)]

    @property
    def words(self):
        return [word for _, final in self.of(Final) for word in final.words]


def join(clips):
    """Return the clips as one recording, with a second of zeros after each, and where each starts."""
    parts = [np.pad(read_audio(clip.path), (0, RATE)) for clip in clips]
    return np.concatenate(parts), np.cumsum([0, *map(len, parts)]) / RATE


def feed_live(stream, audio, partials=True):
    """Yield the events of `audio` fed in a microphone's blocks, with no waiting."""
    for at in range(0, audio.size, BLOCK):
        yield from stream.feed(audio[at : at + BLOCK], 0, partials)


def play(audio, topics, flags=(), paced=True, company=None):
    """Feed `serve --input -`. When `paced`, each block is written as its last sample would be spoken.

    company: run in a process of its own meanwhile, with the daemon's `pub` and an event that ends it.
    """
    with tempfile.TemporaryDirectory() as folder:
        pub, control = f"ipc://{folder}/pub", f"ipc://{folder}/control"
        command = [*STREAMASR, "serve", "--input", "-", "--pub", pub, "--control", control, *flags]
        launched, events, listening = time.monotonic(), [], threading.Event()

        def subscribe():
            for event in Client(pub, control).events("status", *topics):
                events.append((time.monotonic(), event))
                if isinstance(event, Status) and event.state != "loading":
                    listening.set()
                    if event.state == "stopped":
                        return

        with psutil.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0) as daemon:
            subscriber = threading.Thread(target=subscribe, daemon=True)
            subscriber.start()
            assert listening.wait(600), "the daemon did not start"
            over = multiprocessing.Event()
            if company:
                multiprocessing.Process(target=company, args=[pub, over], daemon=True).start()
            pcm = to_pcm(audio)
            cpu, origin, peak = sum(daemon.cpu_times()[:2]), time.monotonic(), 0
            for at in range(0, audio.size, BLOCK):
                if paced:
                    time.sleep(max(0, origin + (at + BLOCK) / RATE - time.monotonic()))
                daemon.stdin.write(pcm[2 * at : 2 * (at + BLOCK)])
                if at % RATE == 0:
                    peak = max(peak, daemon.memory_info().rss)
            cpu = (sum(daemon.cpu_times()[:2]) - cpu) / (audio.size / RATE)
            over.set()
            daemon.stdin.close()
            subscriber.join()
    return Session([(arrival - origin, event) for arrival, event in events], cpu, peak / 1e6, origin - launched)
