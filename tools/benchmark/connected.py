"""Models trained on connected speech."""

import tempfile
from pathlib import Path

import numpy as np

from streamasr.evaluation.manifest import with_times
from streamasr.evaluation.report import comparison
from streamasr.evaluation.scoring import align_words, count_errors, spoken
from streamasr.models.sphinx.model import bundled_folder
from streamasr.models.trained.tracks import fit_track
from streamasr.models.trained.trajectory import segments_of
from streamasr.training.choice import fit
from streamasr.training.examples import read_examples
from streamasr.training.plan import Plan
from streamasr.training.trajectories import align_and_narrow, cut, fit_segments, realigned
from tools.benchmark.own_words import clips_of, error_rate
from tools.benchmark.plots import plot
from tools.benchmark.trained import command_trained, loaded


def an4(options):
    lexicon = bundled_folder() / "cmudict-en-us.dict"
    with tempfile.TemporaryDirectory() as folder:
        seconds, _ = command_trained(clips_of(options, "an4-train"), folder, "--kind", "gmm", "--lexicon", lexicon)
        wer = error_rate(options, "an4-test", "--model", Path(folder, "model"))
    yield f"an4-test: WER {wer:.2f}, trained in {seconds:.0f} s"


def draw_tracks(options, aligned, models):
    with plot(options, "tracks", rows=2) as rows:
        for axes, variant in zip(rows, ("pl", "plc"), strict=True):
            model = segments_of(models[variant].arrays)
            tracks = realigned(model, cut(aligned, variant))
            segments, lengths = tracks.segments[:22], tracks.lengths[:22]
            _, beliefs = fit_track(model, tracks.features, segments, lengths)
            axes.plot(tracks.features[: lengths.sum(), 0], ".", color="grey", markersize=3)
            for start, length, segment, belief in zip(
                np.cumsum(lengths) - lengths, lengths, segments, beliefs, strict=True
            ):
                axes.plot(
                    [start, start + length], belief[0, 0] + belief[0, 1] * np.array([0, length]), color="tab:blue"
                )
                axes.text(start, 1.02, tracks.header.names[segment], transform=axes.get_xaxis_transform(), size=8)
            axes.set(ylabel=f"{variant.upper()}: feature 1")
        rows[-1].set(xlabel="frames of 10 ms")


def phones(options):
    """Accuracy is 100 less the error rate, over 39 phones. The last speaker is held out."""
    clips = with_times(clips_of(options, "phones"), options.speech / "phones/phones.tsv")
    held = max(clip.speaker for clip in clips)
    train, test = (
        read_examples(clip for clip in clips if clip.speaker != held),
        [clip for clip in clips if clip.speaker == held],
    )
    aligned, outcomes = align_and_narrow(train, Plan("trajectory")), {}
    models = {variant: fit_segments(aligned, variant) for variant in ("pl", "plc", "hybrid", "three-state")}
    for name, model in (models | {"gmm": fit(train, Plan("gmm"))}).items():
        with loaded(model) as recognizer:
            heard = [spoken(recognizer.transcribe(clip.path)) for clip in test]
        outcomes[name] = align_words([clip.text for clip in test], heard, verbatim=True)
        yield f"{name}: phone accuracy {100 - count_errors(outcomes[name]).percent:.1f}"
    yield from comparison({name: outcomes[name] for name in ("pl", "plc")})
    draw_tracks(options, aligned, models)
