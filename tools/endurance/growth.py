"""Time and memory at a usual size and at ten times that, each in a process of its own."""

import ctypes
import os
import random
import re
import string
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from streamasr.audio.files import SAMPLE, read_audio
from streamasr.language.ngram.arpa import write_arpa
from streamasr.recognition.recognizer import Recognizer
from streamasr.recognition.setup import build_setup
from streamasr.settings import Settings
from streamasr.training.kneser_ney import estimate
from streamasr.units import RATE
from tools.benchmark.session import feed_live

PLAIN = Settings(punctuation=False, capitals=False, threads=1)


def invented(count):
    rng = random.Random(0)
    return ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 9))) for _ in range(count)]


def prepare(case, size, path):
    if case == "lm":
        words, rng = invented(size // 10), random.Random(0)
        write_arpa(path, estimate((rng.choices(words, k=10) for _ in range(size // 10)), 3))
    else:
        path.write_text("\n".join(map(" ".join, zip(invented(size), invented(size)[::-1], strict=True))))


def peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1e3


def forget_peak():
    """What was freed before, or is kept by malloc, would otherwise hide the first megabytes of what follows."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")


def measure(case, size, path):
    """Return CPU seconds and megabytes, beyond those of a loaded model that has heard a sentence."""
    recognizer, speech = Recognizer(PLAIN), read_audio(SAMPLE)
    list(recognizer.transcribe(speech))
    os.environ["XDG_CACHE_HOME"] = str(path.parent)  # Compiled n-grams are not to stay in the user's cache.
    forget_peak()
    began, before = time.process_time(), peak_megabytes()
    if case == "file":
        list(recognizer.transcribe(speech for _ in range(size * RATE // speech.size)))
    elif case == "utterance":
        list(feed_live(recognizer.stream(), np.resize(speech[5000:50_000], size * RATE)))
    else:
        recognizer.setup = build_setup(PLAIN.updated({case: str(path)}), recognizer.model)
    return time.process_time() - began, peak_megabytes() - before


def growth(_):
    """Sizes are seconds, phrases, or words of text."""
    for case, usual in {"file": 30, "utterance": 3, "hotwords": 5000, "grammar": 3000, "lm": 50_000}.items():
        found = []
        for size in usual, 10 * usual:
            with (
                tempfile.TemporaryDirectory() as folder,
                ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
            ):
                pool.submit(prepare, case, size, Path(folder, "words")).result()
                found.append(
                    "{}: {:.2f} s, {:.0f} MB".format(
                        size, *pool.submit(measure, case, size, Path(folder, "words")).result()
                    )
                )
        yield f"{case} {'; '.join(found)}"
