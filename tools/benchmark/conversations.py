"""Long spontaneous speech, as files and live: errors, lost runs of words, and marks."""

from functools import cache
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
from tools.benchmark.peers import PEERS
from tools.benchmark.session import play
from tools.benchmark.written import f1_scores

TUNED_ON = {"interviews": 2, "meetings": 0}
"""How many of each set's first recordings are left out."""
PIECE = 22 * RATE


def lost_runs(outcomes):
    """Return each run of four or more words that are missing, as their places among all that were said."""
    pairs = enumerate(pair for outcome in outcomes for pair in outcome if pair[0])
    runs = ([at for at, _ in run] for lost, run in groupby(pairs, lambda item: not item[1][1]) if lost)
    return [run for run in runs if len(run) >= 4]


@cache
def in_pieces(path):
    recognise, audio = PEERS["transformers"](), read_audio(path)
    return " ".join(recognise(audio[at : at + PIECE]) for at in range(0, audio.size, PIECE))


def beside_pieces(runs, texts, paths):
    """Tell which lost runs the reference implementation has, given the recordings in whole pieces."""
    outcomes = align_words(texts, list(map(in_pieces, paths)))
    pairs = [pair for outcome in outcomes for pair in outcome if pair[0]]
    had = [" ".join(pairs[at][0] for at in run) for run in runs if sum(pairs[at][0] == pairs[at][1] for at in run) >= 4]
    return f"transformers in pieces has WER {count_errors(outcomes).percent:.2f}, and of those runs {had}"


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
            runs = lost_runs(outcomes)
            yield f"{name}, {way}: WER {count_errors(outcomes).percent:.2f}; {len(runs)} runs lost"
            if runs:
                yield f"{name}, {way}: {beside_pieces(runs, texts, paths)}"
            yield f"{name}, {way}: F1 {f1_scores(texts, written)}"
