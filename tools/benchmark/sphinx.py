"""The classical recognizer: beside PocketSphinx, under each kind of pruning and search, and under load."""

import copy
import gc
import json
import os
import subprocess
import sys
import time
from math import inf

import numpy as np
import psutil

from streamasr.audio.files import read_audio
from streamasr.evaluation.scoring import align_words, count_errors, spoken, word_errors
from streamasr.protocol import Final
from streamasr.recognition.recognizer import Recognizer
from streamasr.settings import Settings
from streamasr.units import RATE
from tools.benchmark.files import files
from tools.benchmark.live import error_rate
from tools.benchmark.own_words import clips_of
from tools.benchmark.plots import plot
from tools.benchmark.session import BLOCK, Session, join, play

SEARCHES = "viterbi", "lattice", "word-dependent", "exact", "stack", "forward-backward"
BARE = "import numba, psutil; numba.njit(lambda: 0)(); print(psutil.Process().memory_info().rss / 1e6)"
ONE_SEARCH = """
import json, sys, time
from streamasr.recognition.recognizer import Recognizer, Settings
model, search, *paths = sys.argv[1:]
plain = {"threads": 1, "punctuation": False, "capitals": False, "endpoint": 2000}
recognizer, began = Recognizer(Settings(model=model, search=search, nbest=10, **plain)), time.process_time()
lists = [[[other.text for other in final.alternatives] for final in recognizer.transcribe(path)] for path in paths]
peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1e3
print(json.dumps([lists, time.process_time() - began, peak]))
"""


def sphinx(options):
    """Of `audiobooks`, every 25th clip. Memory and start-up are the live daemon's."""
    own = copy.copy(options)
    own.recognizers, own.sets = ["streamasr", "pocketsphinx"], ["clean", "other", "audiobooks"]
    own.flags = ["--model", "sphinx", *options.flags]
    Recognizer(Settings(model="sphinx"))
    yield from files(own, every=25)
    clips = clips_of(options, "clean")
    audio, starts = join(clips)
    session = play(audio, ["final"], own.flags, paced=False)
    yield f"clean as one stream: WER {error_rate(session, clips, starts):.2f}"
    session, bare = (
        play(audio[: 40 * RATE], ["partial"], own.flags),
        subprocess.check_output([sys.executable, "-c", BARE]),
    )
    yield f"live: CPU {session.cpu:.3f}, start {session.start_seconds:.1f} s"
    yield f"memory: {session.peak_mb - float(bare):.0f} MB beyond the {float(bare):.0f} of Python and numba"


def pruning(options):
    clips = clips_of(options, "clean")[::2]
    audio = [read_audio(clip.path) for clip in clips]
    curves = {
        "beam": [{"beam": beam, "max_active": 100_000} for beam in (6, 8, 10, 12)],
        "max_active": [{"max_active": most} for most in (500, 1000, 2000, 3000, 8000)],
    }
    with plot(options, "pruning") as axes:
        for name, curve in curves.items():
            points = []
            for settings in curve:
                recognizer, began = Recognizer(Settings(model="sphinx", **settings)), time.process_time()
                heard = [spoken(recognizer.transcribe(one)) for one in audio]
                cpu = (time.process_time() - began) / sum(map(len, audio)) * RATE
                points.append((cpu, word_errors([clip.text for clip in clips], heard).percent))
                axes.annotate(
                    settings[name], points[-1], (-14, -11) if name == "beam" else (2, 5), textcoords="offset points"
                )
                yield f"{name} {settings[name]}: CPU {cpu:.3f}, WER {points[-1][1]:.1f}"
            axes.plot(*zip(*points, strict=True), "o-", label=name)
        axes.set(xlabel="CPU seconds for each second of audio", ylabel="WER in percent")
        axes.legend()


def strategies(options):
    """Each in a process of its own. The oracle picks the best of each final's ten sentences."""
    clips = clips_of(options, "clean")[::2]
    seconds, texts = sum(read_audio(clip.path).size for clip in clips) / RATE, [clip.text for clip in clips]
    for model in "sphinx", "parakeet":
        for search in SEARCHES:
            command = [sys.executable, "-c", ONE_SEARCH, model, search, *(clip.path for clip in clips)]
            lists, cpu, megabytes = json.loads(subprocess.check_output(command))
            firsts, bests = [" ".join(final[0] for final in finals) for finals in lists], []
            for text, finals, first in zip(texts, lists, firsts, strict=True):
                choices = finals[0] if len(finals) == 1 else [first]
                bests.append(
                    min(align_words([text] * len(choices), choices), key=lambda one: count_errors([one]).percent)
                )
            yield (
                f"{model} {search}: WER {word_errors(texts, firsts).percent:.1f}, "
                f"oracle {count_errors(bests).percent:.1f}, CPU {cpu / seconds:.3f}, {megabytes:.0f} MB"
            )


def under_load(audio, budget_ms):
    """Feed a stream in real time, while two processes spin on its core in the middle third. Return its events,
    and for each block the time, the lag once it was done, and the tokens alive."""
    wide = {"beam": 25, "max_active": 10_000, "word_end_beam": 10}
    stream, events, rows, loops = (
        Recognizer(Settings(model="sphinx", latency_budget=budget_ms, **wide)).stream(),
        [],
        [],
        [],
    )
    gc.freeze()  # As the listener does.
    cores, origin = os.sched_getaffinity(0), time.monotonic()
    os.sched_setaffinity(0, [min(cores)])
    try:
        for _ in range(2):
            loops.append(psutil.Popen([sys.executable, "-c", "while True: pass"]))
            loops[-1].suspend()
        for at in range(0, audio.size, BLOCK):
            for loop in loops if at // BLOCK % (audio.size // BLOCK // 3) == 0 else []:
                (loop.resume if 0.3 < at / audio.size < 0.6 else loop.suspend)()
            due = origin + (at + BLOCK) / RATE
            time.sleep(max(0, due - time.monotonic()))
            events += [(0, event) for event in stream.feed(audio[at : at + BLOCK], time.monotonic() - due)]
            rows.append((at / RATE, 1000 * (time.monotonic() - due), stream.active))
    finally:
        os.sched_setaffinity(0, cores)
        for loop in loops:
            loop.kill()
    return Session([pair for pair in events if isinstance(pair[1], Final)], 0, 0, 0), np.transpose(rows)


def spike(options):
    clips = clips_of(options, "clean")[:9]
    audio, starts = join(clips)
    noise = np.resize(
        read_audio(next(clip.path for clip in clips_of(options, "noise") if clip.path.stem == "rain")), audio.size
    )
    audio += noise * audio.std() / noise.std() / 10
    with plot(options, "spike", rows=2) as (lags, tokens):
        for name, budget in ("fixed pruning", 60_000), ("50 ms budget", 50):
            session, (seconds, lag, active) = under_load(audio, budget)
            lags.plot(seconds, lag, lw=0.5, label=name)
            tokens.plot(seconds, np.where(active, active, inf), lw=0.5)
            yield f"{name}: lag p99 {np.percentile(lag, 99):.0f} ms, WER {error_rate(session, clips, starts):.1f}"
        lags.axhline(50, color="black", lw=0.8)
        lags.set(ylabel="lag in ms", yscale="log", ylim=(1, None))
        tokens.set(ylabel="active tokens", xlabel="seconds; two busy loops share the core in the middle third")
        lags.legend(loc="upper left")
