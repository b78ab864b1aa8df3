"""How well speakers are labelled: python -m tools.benchmark.speakers SPEECH_FOLDER [SET...] [--live] [--counted]"""

import tempfile
from argparse import ArgumentParser
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import jiwer
import msgspec
import numpy as np
from scipy.optimize import linear_sum_assignment
from whisper_normalizer.basic import BasicTextNormalizer

from streamasr.audio.files import read_audio
from streamasr.evaluation.manifest import read_manifest
from streamasr.protocol import Final
from streamasr.units import RATE, Floats
from tests.support import encode
from tools.benchmark.conversations import TUNED_ON
from tools.benchmark.files import transcribe
from tools.benchmark.session import play

SETS = "interviews", "meetings", "arctic", "an4-test", "clean", "other"
GROUPS = {"arctic": [2], "an4-test": [2, 2, 3, 3]}
"""How many speakers each spliced conversation has. They are taken by name, which in AN4 begins with their sex."""
normalise = BasicTextNormalizer()


class Recording(NamedTuple):
    """turns: each one's speaker and text."""

    name: str
    audio: Floats
    turns: list[tuple[str, str]]


def clips_by_speaker(folder):
    clips = defaultdict(list)
    for clip in read_manifest(folder / "manifest.tsv"):
        clips[clip.speaker].append(clip)
    return dict(sorted(clips.items()))


def spliced(name, clips, random):
    """Join the clips at one level, with 0.1 to 0.9 s between them."""
    parts = [read_audio(clip.path) for clip in clips]
    parts = [np.pad(0.05 * part / part.std(), (0, round(random.uniform(0.1, 0.9) * RATE))) for part in parts]
    return Recording(name, np.concatenate(parts), [(clip.speaker, clip.text) for clip in clips])


def recordings(folder):
    """Yield a set's own conversations, or some spliced from its clips, or else each speaker's clips joined."""
    speakers, random = clips_by_speaker(folder), np.random.default_rng(0)
    if folder.name in TUNED_ON:
        for clip in read_manifest(folder / "manifest.tsv")[TUNED_ON[folder.name] :]:
            rows = clip.path.with_suffix(".turns.tsv").read_text(encoding="utf-8").splitlines()[1:]
            yield Recording(clip.path.stem, read_audio(clip.path), [tuple(row.split("\t")) for row in rows])
    elif folder.name in GROUPS:
        names = iter(speakers)
        for size in GROUPS[folder.name]:
            group = [next(names) for _ in range(size)]
            clips = [clip for name in group for clip in speakers[name]]
            yield spliced("+".join(group), [clips[at] for at in random.permutation(len(clips))], random)
    else:
        yield from (spliced(name, clips, random) for name, clips in speakers.items())


def matches(turns, finals):
    """Return the true speaker and the label of each word that matches the reference."""
    said = [(word, speaker) for speaker, text in turns for word in normalise(text).split()]
    heard = [(part, final.speaker) for final in finals for word in final.words for part in normalise(word.word).split()]
    (chunks,) = jiwer.process_words(*(" ".join(word for word, _ in side) for side in (said, heard))).alignments
    return [
        (said[chunk.ref_start_idx + at][1], heard[chunk.hyp_start_idx + at][1])
        for chunk in chunks
        if chunk.type == "equal"
        for at in range(chunk.ref_end_idx - chunk.ref_start_idx)
    ]


def wrong_words(pairs):
    """Return how many have the wrong speaker, under the best pairing of labels."""
    speakers, labels = (np.unique(side, return_inverse=True)[1] for side in zip(*pairs, strict=True))
    counts = np.zeros((speakers.max() + 1, labels.max() + 1), int)
    np.add.at(counts, (speakers, labels), 1)
    return len(pairs) - counts[linear_sum_assignment(counts, maximize=True)].sum()


def recognised(recording, live, counted):
    flags = "--speakers", str(len({speaker for speaker, _ in recording.turns})) if counted else "auto"
    if live:
        return [final for _, final in play(recording.audio, ["final"], flags, paced=False).of(Final) if final.words]
    with tempfile.TemporaryDirectory() as folder:
        (finals,), _ = transcribe([encode(f"{folder}/talk.wav", recording.audio)], *flags)
    return msgspec.convert(finals, list[Final])


def figures(folder, live, counted):
    wrong = words = 0
    for recording in recordings(folder):
        finals = recognised(recording, live, counted)
        pairs, labels = matches(recording.turns, finals), {final.speaker for final in finals}
        wrong, words = wrong + wrong_words(pairs), words + len(pairs)
        yield f"  {recording.name}: {wrong_words(pairs) / len(pairs):.1%} of {len(pairs)} words, {len(labels)} labels"
    yield f"{folder.name}: speaker error {wrong / words:.1%} of {words} words"


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path, help="a folder of sets, each with a manifest.tsv")
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--live", action="store_true", help="label each final as it comes")
    parser.add_argument("--counted", action="store_true", help="give the number of speakers")
    options = parser.parse_args()
    for name in options.sets:
        for line in figures(options.speech / name, options.live, options.counted):
            print(line, flush=True)
