"""Accuracy and cost on files."""

import json
import resource
import subprocess
import sys
from collections import defaultdict

import jiwer
import psutil
from whisper_normalizer.basic import BasicTextNormalizer

from streamasr.audio.files import read_audio
from streamasr.evaluation.manifest import read_manifest
from streamasr.evaluation.scoring import word_errors
from streamasr.units import RATE
from tools.benchmark.peers import PEERS

STREAMASR = [sys.executable, "-m", "streamasr"]


def transcribe(paths, *flags):
    """Return each file's finals from the `transcribe` command, and its CPU seconds, start-up included."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.check_output([*STREAMASR, "transcribe", "--format", "json", *flags, *paths])
    after, finals = resource.getrusage(resource.RUSAGE_CHILDREN), defaultdict(list)
    for final in map(json.loads, output.splitlines()):
        finals[final["file"]].append(final)
    return [finals[str(path)] for path in paths], after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def cpu_seconds():
    """Those of this process, and of any worker that a peer runs in."""
    return sum(sum(process.cpu_times()[:2]) for process in [psutil.Process(), *psutil.Process().children(True)])


def spoken(finals):
    return " ".join(word["word"] for final in finals for word in final["words"])


def files(options, every=1):
    """WER and CPU of each recognizer on each set. Peers are timed without their start-up."""
    for name in options.recognizers:
        peer, references, hypotheses = PEERS[name]() if name in PEERS else None, [], []
        for folder in options.sets:
            clips = read_manifest(options.speech / folder / "manifest.tsv")[:: every if folder == "audiobooks" else 1]
            audio = [read_audio(clip.path) for clip in clips]
            if peer:
                began = cpu_seconds()
                heard, cpu = list(map(peer, audio)), cpu_seconds() - began
            else:
                finals, cpu = transcribe([clip.path for clip in clips], "--threads", "1", *options.flags)
                heard = list(map(spoken, finals))
            texts = [clip.text for clip in clips]
            references, hypotheses = references + texts, hypotheses + heard
            cpu /= sum(map(len, audio)) / RATE
            yield f"{name} on {folder}: WER {word_errors(texts, heard).percent:.2f}, CPU {cpu:.3f}"
        yield f"{name} pooled: WER {word_errors(references, hypotheses).percent:.2f}"


def languages(options):
    """WER of the text in five other languages, and how often the language is named right."""
    normalise, peer = BasicTextNormalizer(), PEERS["transformers"]() if "transformers" in options.recognizers else None

    def percent(clips, texts):
        return f"{100 * jiwer.wer([normalise(clip.text) for clip in clips], list(map(normalise, texts))):.2f}"

    for language in "de", "fr", "es", "it", "ru":
        clips = read_manifest(options.speech / language / "manifest.tsv")
        heard, _ = transcribe([clip.path for clip in clips], *options.flags)
        texts = [" ".join(final["text"] for final in finals) for finals in heard]
        right = sum(bool(finals) and finals[0]["language"] == language for finals in heard)
        yield f"{language}: WER {percent(clips, texts)}, named right in {right} of {len(clips)}"
        if peer:
            yield f"{language}, transformers: WER {percent(clips, [peer(read_audio(clip.path)) for clip in clips])}"
