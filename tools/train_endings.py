"""Fits the regression that hears whether a sentence is finished, and writes it into the package.

    python -m tools.train_endings SPEECH_FOLDER

Its examples are the pauses of training speech, and more that are put inside its sentences. They are model-labelled:
a sentence is finished where the default model, having heard what follows, closes it.
"""

import random
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression

from streamasr.audio.files import read_audio
from streamasr.audio.segmenter import POST_ROLL
from streamasr.evaluation.manifest import read_manifest
from streamasr.models.parakeet.endings import WEIGHTS, Endings, summary
from streamasr.recognition.recognizer import Recognizer
from streamasr.settings import Settings
from streamasr.text.continued import join_continued
from streamasr.text.tokens import STOP
from streamasr.units import RATE, samples
from tools.benchmark.agents import pause_of
from tools.benchmark.session import BLOCK

SETS = {"interviews": slice(2), "audiobooks": slice(None, None, 2), "phones": slice(None, None, 6)}
WORDS_FOR_A_CUT, CUTS_APART, REGULARISATION = 16, 1.5, 200


def cuts_in(words, rng):
    """Return some times between the words of a sentence, where there was no pause."""
    places = [b.start for a, b in pairwise(words) if not STOP.search(a.written) and b.start - a.end < 0.1]
    cuts = []
    for at in rng.sample(places, len(places)):
        if len(cuts) < max(1, len(words) // WORDS_FOR_A_CUT) and all(abs(at - cut) > CUTS_APART for cut in cuts):
            cuts.append(at)
    return sorted(cuts)


def examples(recognizer, heard, audio, rng):
    """Yield each pause's summary, and whether it ends a sentence. heard: where a stream's summaries arrive."""
    words = [word for final in join_continued(recognizer.transcribe(audio)) for word in final.words if word.written]
    stream, bounds = recognizer.stream(), [0, *(round(at * RATE) for at in cuts_in(words, rng)), audio.size]
    for start, end in pairwise(bounds):
        piece = np.concatenate([audio[start:end], pause_of(audio[max(0, end - samples(4000)) : end + samples(4000)])])
        for at in range(0, piece.size, BLOCK):
            stream.feed(piece[at : at + BLOCK], partials=False)
            speech_end = start + at - POST_ROLL
            is_cut = end < audio.size and speech_end > end - samples(350)
            before = [word for word in words if word.start * RATE < speech_end - samples(30)] if heard else []
            if before:
                yield heard[-1], not is_cut and bool(STOP.search(before[-1].written))
            heard.clear()


def fit(summaries, finished):
    mean, deviation = summaries.mean(axis=0), summaries.std(axis=0)
    model = LogisticRegression(alpha=REGULARISATION, max_iter=500).fit((summaries - mean) / deviation, finished)
    weights = model.coef_[0] / deviation
    return Endings(weights.astype(np.float32), (model.intercept_ - mean @ weights).astype(np.float32))


if __name__ == "__main__":
    recognizer, heard, rng = Recognizer(Settings(threads=1, own_words=False)), [], random.Random(0)
    recognizer.model.head = recognizer.model.head._replace(finished=lambda frames: heard.append(summary(frames)) or 0)
    clips = [
        clip for name, part in SETS.items() for clip in read_manifest(Path(sys.argv[1], name, "manifest.tsv"))[part]
    ]
    pairs = [pair for clip in clips for pair in examples(recognizer, heard, read_audio(clip.path), rng)]
    save_file(fit(*map(np.array, zip(*pairs, strict=True)))._asdict(), WEIGHTS)
