"""Hours of speech, noise and silence through one daemon, as fast as it takes them."""

import subprocess
import tempfile
import threading
from itertools import cycle

import numpy as np
import psutil

from streamasr.audio.files import SAMPLE, read_audio
from streamasr.audio.playback import to_pcm
from streamasr.client import Client
from streamasr.protocol import Event
from streamasr.units import RATE
from tools.benchmark.files import STREAMASR
from tools.benchmark.own_words import clips_of

ROUND_SECONDS, SPEECH_SECONDS, NOISE_SECONDS = 600, 60, 240


def rounds(options):
    """Each opens with the bundled sample, whose words show any drift. The rest is other speech, noise and zeros."""
    sample, books = read_audio(SAMPLE), cycle(clips_of(options, "audiobooks"))
    noise = np.concatenate([read_audio(clip.path) for clip in clips_of(options, "noise")])[: NOISE_SECONDS * RATE]
    for _ in range(round(options.hours * 3600 / ROUND_SECONDS)):
        parts = [np.pad(sample, RATE)]
        while sum(map(len, parts)) < SPEECH_SECONDS * RATE:
            parts.append(read_audio(next(books).path))
        audio = np.concatenate([*parts, noise])
        yield np.pad(audio, (0, ROUND_SECONDS * RATE - audio.size))


def soak(options):
    with tempfile.TemporaryDirectory() as folder:
        pub, control, events, rows = f"ipc://{folder}/pub", f"ipc://{folder}/control", list[Event](), []
        command = [*STREAMASR, "serve", "--input", "-", "--threads", "1", "--pub", pub, "--control", control]

        def subscribe():
            for event in Client(pub, control).events("final", "gap", "status", replay=True):
                events.append(event)
                if getattr(event, "state", "") == "stopped":
                    return

        with psutil.Popen(command, stdin=subprocess.PIPE) as daemon:
            (subscriber := threading.Thread(target=subscribe, daemon=True)).start()
            for audio in rounds(options):
                daemon.stdin.write(to_pcm(audio))
                rows.append((daemon.memory_info().rss / 1e6, daemon.num_threads(), daemon.num_fds()))
            daemon.stdin.close()
            subscriber.join()
    for name, column in zip(("MB", "threads", "descriptors"), np.transpose(rows), strict=True):
        yield f"{name}, by eighths: {[round(part.mean()) for part in np.array_split(column, min(8, column.size))]}"
    words = [word for event in events if event.topic == "final" for word in event.words]
    marks = [word.start % ROUND_SECONDS for word in words if word.word == "screen" and word.start % ROUND_SECONDS < 5]
    yield f"the mark was in {len(marks)} of {len(rows)} rounds, and moved by at most {1000 * np.ptp(marks):.0f} ms"
    yield f"{len(words)} words, {sum(event.topic in ('gap', 'missed') for event in events)} gaps or missed finals"
