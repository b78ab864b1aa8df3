"""Long spontaneous speech, as files and live: errors, lost runs of words, and marks."""

from itertools import groupby

import msgspec
import numpy as np

from streamasr.audio.files import read_audio
from streamasr.evaluation.scoring import align_words, count_errors, spoken
from streamasr.protocol import Final
from streamasr.text.continued import join_continued, text_of
from streamasr.units import RATE
from tools.benchmark.files import transcribe
from tools.benchmark.own_words import clips_of
from tools.benchmark.session import play
from tools.benchmark.written import f1_scores

TUNED_ON = {"interviews": 2, "meetings": 0}
"""How many of each set's first recordings are left out."""


def lost_runs(outcomes):
    runs = (list(run) for outcome in outcomes for lost, run in groupby(outcome, lambda pair: not pair[1]) if lost)
    return [" ".join(said for said, _ in run) for run in runs if len(run) >= 4]


def conversations(options):
    for name, skipped in TUNED_ON.items():
        clips = clips_of(options, name)[skipped:]
        texts, paths = [clip.text for clip in clips], [clip.path for clip in clips]
        sessions = (play(np.pad(read_audio(path), (0, RATE)), ["final"], options.flags, paced=False) for path in paths)
        ways = {"files": msgspec.convert(transcribe(paths, *options.flags)[0], list[list[Final]])}
        ways["live"] = [[final for _, final in session.of(Final) if final.words] for session in sessions]
        for way, heard in ways.items():
            outcomes = align_words(texts, list(map(spoken, heard)))
            written = [text_of(final.text for final in join_continued(finals)) for finals in heard]
            yield f"{name}, {way}: WER {count_errors(outcomes).percent:.2f}; lost: {lost_runs(outcomes)}"
            yield f"{name}, {way}: F1 {f1_scores(texts, written)}"
