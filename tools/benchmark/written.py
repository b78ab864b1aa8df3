"""Punctuation, capitals and written numbers."""

import re
from collections import Counter
from functools import partial
from itertools import islice

import numpy as np
from rapidfuzz.distance import Levenshtein, Prefix

from streamasr.audio.detector import STEP, Detector
from streamasr.audio.files import read_audio
from streamasr.dictation.document import Document, said_of
from streamasr.dictation.prose import ProseSettings
from streamasr.evaluation.manifest import read_manifest
from streamasr.protocol import Final, Partial
from streamasr.recognition.recognizer import Recognizer
from streamasr.settings import Settings
from streamasr.text.continued import join_continued
from streamasr.units import RATE, samples
from tools.benchmark.peers import PEERS
from tools.benchmark.session import feed_live
from tools.benchmark.synthesis import synthesised

KINDS = {",": "comma", ".": "full stop", "!": "full stop", "?": "question mark"}


def features(text):
    """Return the bare words, and for each the set of what is scored on it."""
    found = re.findall(r"([\w']+)([^\w']*)", text.replace("’", "'"))  # noqa: RUF001
    marks = [{KINDS[mark] for mark in after if mark in KINDS} for _, after in found]
    scored = [
        kinds | ({"capital"} if word[0].isupper() else set()) for (word, _), kinds in zip(found, marks, strict=True)
    ]
    if scored:
        scored[0].discard("capital")
        scored[-1].discard("full stop")
    return [word.lower() for word, _ in found], scored


def f1_scores(references, hypotheses):
    """Score the words that both sides have, leaving out each text's first capital and last full stop."""
    right, total = Counter(), Counter()
    for (words, wanted), (heard, given) in zip(map(features, references), map(features, hypotheses), strict=True):
        for block in Levenshtein.opcodes(words, heard).as_matching_blocks():
            for a, b in zip(wanted[block.a : block.a + block.size], given[block.b :], strict=False):
                right.update(a & b)
                total.update([*a, *b])
    return ", ".join(f"{kind} {2 * right[kind] / total[kind]:.2f}" for kind in sorted(total))


def run_together(folder):
    """Yield pairs of clips, trimmed of silence and joined by a short breath, with their text."""
    clips = read_manifest(folder / "manifest.tsv")
    for pair in zip(clips[::2], clips[1::2], strict=False):
        parts = []
        for audio in (read_audio(clip.path) for clip in pair):
            speech = STEP * np.flatnonzero(Detector().push(audio[: audio.size // STEP * STEP]) > 0.5)
            parts.append(audio[max(0, speech[0] - samples(150)) : speech[-1] + samples(150)])
        yield np.concatenate(parts), " ".join(clip.text for clip in pair)


def written_text(recognizer, audio):
    return " ".join(final.text for final in join_continued(recognizer.transcribe(audio)))


def punctuation(options):
    """F1 on the punctuated sets."""
    recognizer = Recognizer()
    writers = {"streamasr": partial(written_text, recognizer)}
    writers |= {"faster-whisper": PEERS["faster-whisper"]()} if "faster-whisper" in options.recognizers else {}
    pairs = [pair for name in ("arctic", "commonvoice") for pair in run_together(options.speech / name)]
    for name, write in writers.items():
        yield f"{name} F1: {f1_scores([text for _, text in pairs], [write(audio) for audio, _ in pairs])}"


def dictation(options):
    """Exact matches on synthesised sentences, and the backspaces that typing them live would take."""
    recognizer, sentences = Recognizer(), list(synthesised(100))
    wrong = [(text, heard) for audio, text in sentences if (heard := written_text(recognizer, audio)) != text]
    yield f"exact: {len(sentences) - len(wrong)} of {len(sentences)}; wrong: {wrong}"
    stream = Recognizer(Settings(early_punctuation=True)).stream()
    document, typed, backspaces, words = Document(ProseSettings()), "", 0, 0
    for audio, _ in islice(run_together(options.speech / "arctic"), 15):
        for event in feed_live(stream, np.pad(audio, (0, RATE))):
            if isinstance(event, Final) and event.words:
                document.add(said_of(event.words, "en"), event.joined)
                text, words = document.text, words + len(event.words)
            elif not isinstance(event, Partial) or typed.startswith(
                text := document.preview(said_of(event.words, "en"), event.joined, event.stable)
            ):
                continue
            backspaces, typed = backspaces + len(typed) - Prefix.similarity(typed, text), text
    yield f"live typing: {backspaces / words:.2f} backspaces a word over {words} words"
