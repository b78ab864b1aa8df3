"""Figures of the running daemon."""

import subprocess
import sys
import tempfile
import time
import timeit

import numpy as np

from streamasr.audio.files import read_audio
from streamasr.client import Client
from streamasr.evaluation.manifest import read_manifest, read_times
from streamasr.evaluation.scoring import word_errors
from streamasr.protocol import Final, Gap, Partial, Speech, Status, Word
from streamasr.text.spoken import spoken_words
from streamasr.units import RATE
from tools.benchmark.files import STREAMASR
from tools.benchmark.latency import delays, erased, summary, turn_delays
from tools.benchmark.session import Session, join, play
from tools.benchmark.sherpa import sherpa_onnx

EVERYTHING = "partial", "final", "speech", "gap", "turn"


def error_rate(session, clips, starts):
    heard = [[] for _ in clips]
    for word in session.words:
        heard[min(len(clips), np.searchsorted(starts, word.start + 0.5, "right")) - 1].append(word.word)
    return word_errors([clip.text for clip in clips], [" ".join(words) for words in heard]).percent


def stream(options):
    """WER of each set as one stream, fed as fast as the daemon takes it."""
    for folder in options.sets:
        clips = read_manifest(options.speech / folder / "manifest.tsv")
        audio, starts = join(clips)
        session = play(audio, ["final"], options.flags, paced=False)
        yield f"{folder} as one stream: WER {error_rate(session, clips, starts):.2f}"


def timed_recording(folder, most):
    """Return the first clips that have word times as one recording, where each starts, and the words."""
    words = read_times(folder / "words.tsv")
    clips = [clip for clip in read_manifest(folder / "manifest.tsv") if clip.path.resolve() in words][:most]
    audio, starts = join(clips)
    reference = [
        Word(word.word, start + word.start, start + word.end, 1)
        for clip, start in zip(clips, starts, strict=False)
        for word in words[clip.path.resolve()]
    ]
    return audio, starts, reference


def latency(options):
    """Delays, CPU and memory with partials, in real time, on the sets that have word times."""
    for folder in (options.speech / name for name in options.sets if (options.speech / name / "words.tsv").exists()):
        audio, starts, reference = timed_recording(folder, options.clips)
        session = play(audio, EVERYTHING, options.flags)
        found = delays(session, reference)
        yield from (f"{folder.name} {kind} latency: {summary(found[kind])}" for kind in found if kind != "changed")
        yield f"{folder.name} words erased for each one kept: {erased(session):.2f}"
        begins, ends = turn_delays(session, starts, reference)
        yield f"{folder.name} turn start: {summary(begins)}; end: median {1000 * np.median(ends):.0f} ms"
        lags = [status.lag_ms for _, status in session.of(Status)]
        yield f"{folder.name} stable words that changed: {100 * np.mean(found['changed']):.2f}%"
        yield f"{folder.name} lag: p95 {np.percentile(lags, 95):.0f} ms, most {max(lags):.0f} ms"
        yield f"{folder.name} CPU with partials, pauses not counted: {speech_cpu(session, starts):.3f}"
        yield f"{folder.name} memory {session.peak_mb:.0f} MB, start {session.start_seconds:.1f} s"


def reencoded(recognise, audio, spans):
    """Return the session of a recognizer that cannot stream, and so hears the whole utterance again every
    320 ms, or as soon as it is free. It is given the utterances' `spans`, in seconds, and its clock is simulated."""
    events, clock, began = [], 0.0, time.process_time()
    for number, (start, end) in enumerate(spans):
        heard = start
        events.append((start, Speech(number, True, start)))
        while heard < end:
            heard = min(end, max(heard + 0.32, clock))
            before = time.monotonic()
            words = [
                Word(word, start, heard, 1)
                for word in spoken_words(recognise(audio[round(start * RATE) : round(heard * RATE)]))
            ]
            clock = max(clock, heard) + time.monotonic() - before
            events.append((clock, Partial(number, words, 0, "", start, heard)))
        events.append((clock, Final(number, "flush", start, end, words=words)))
    return Session(events, (time.process_time() - began) / (audio.size / RATE), 0, 0)


def rival(options):
    """Word latency and CPU of sherpa-onnx on the clips that `latency` takes from `other`, with its utterances."""
    audio, starts, reference = timed_recording(options.speech / "other", options.clips)
    finals = play(audio, ["final"], paced=False).of(Final)
    spans = [(max(0, final.start - 0.3), final.end + 0.2) for _, final in finals if final.words]
    for threads in 1, 2:
        session = reencoded(sherpa_onnx(threads), audio, spans)
        words, cpu = summary(delays(session, reference)["word"]), speech_cpu(session, starts)
        yield f"sherpa-onnx on {threads} threads: word latency {words}, CPU {cpu:.2f}"


def speech_cpu(session, starts):
    """Charge all the CPU to the clips, and none to the pauses put between them."""
    return session.cpu * starts[-1] / (starts[-1] - len(starts) + 1)


def finals(options):
    """CPU with finals only, in real time."""
    audio, starts = join(read_manifest(options.speech / "clean/manifest.tsv")[:15])
    yield f"CPU with finals only: {speech_cpu(play(audio, ['final'], options.flags), starts):.3f}"


def noise(options):
    """Words on noise and on zeros; CPU, in real time, on ten seconds of each noise without voices."""
    sounds = {clip.path.stem: read_audio(clip.path) for clip in read_manifest(options.speech / "noise/manifest.tsv")}
    for name, audio in (sounds | {"zeros": np.zeros(300 * RATE)}).items():
        yield f"words on {name}: {[word.word for word in play(audio, ['final'], options.flags, paced=False).words]}"
    audio = np.concatenate([audio[: 10 * RATE] for name, audio in sounds.items() if name != "coffee-shop"])
    session = play(audio, EVERYTHING, options.flags)
    shown = sum(bool(getattr(event, "words", None)) for _, event in session.events)
    yield f"CPU with nobody speaking: {session.cpu:.3f}; partials and finals with words: {shown}"


def busy(options):
    """`clean` in real time with partials, while two other processes spin."""
    clips = read_manifest(options.speech / "clean/manifest.tsv")
    audio, starts = join(clips)
    loops = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(2)]
    try:
        session = play(audio, EVERYTHING, options.flags)
    finally:
        for loop in loops:
            loop.kill()
    lag = np.percentile([status.lag_ms for _, status in session.of(Status)], 95)
    yield f"busy: WER {error_rate(session, clips, starts):.2f}, {len(session.of(Gap))} gaps, lag p95 {lag:.0f} ms"


def control(options):
    """How long `resume` and a whole `ctl toggle` take, on the default microphone."""
    with tempfile.TemporaryDirectory() as folder:
        endpoints = ["--pub", f"ipc://{folder}/pub", "--control", f"ipc://{folder}/control"]
        client = Client(*endpoints[1::2])
        with subprocess.Popen([*STREAMASR, "serve", "--paused", *endpoints], stderr=subprocess.DEVNULL) as daemon:
            next(event for event in client.events("status") if event.state == "paused")
            resumes = timeit.repeat(
                lambda: client.command("resume"), lambda: client.command("pause"), number=1, repeat=20
            )
            toggles = timeit.repeat(
                lambda: subprocess.run([*STREAMASR, "ctl", "toggle", *endpoints]), number=1, repeat=20
            )
            daemon.terminate()
    yield f"resume: {summary(resumes)}; ctl toggle: {summary(toggles)}"
