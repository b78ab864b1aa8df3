"""Models trained on `digits`. Takes 0 to 4 are the test split."""

import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from streamasr.audio.files import read_audio
from streamasr.evaluation.scoring import spoken
from streamasr.features.cepstra import Energies
from streamasr.features.dynamics import with_deltas
from streamasr.models.trained.file import write_model
from streamasr.protocol import Final
from streamasr.recognition.recognizer import Recognizer
from streamasr.settings import Settings
from streamasr.training.choice import fit
from streamasr.training.examples import choose_recipe, read_examples
from streamasr.training.hmms import cepstra_of
from streamasr.training.plan import Plan
from streamasr.units import RATE
from tools.benchmark.files import STREAMASR
from tools.benchmark.own_words import clips_of
from tools.benchmark.session import feed_live

PLANS = [
    *(Plan(kind) for kind in ("gmm", "mlp", "svm", "trajectory", "interval")),
    *(Plan("fuzzy", variant) for variant in ("possibility", "probability")),
    *(
        Plan("discrete", variant, features)
        for features in ("mfcc", "lpcc")
        for variant in ("three-streams", "one-stream")
    ),
    *(Plan(kind, variant) for variant in ("cepstra", "time-domain") for kind in ("dtw", "fuzzy-dtw")),
]


def take(example):
    return int(Path(getattr(example, "name", None) or example.path).stem.rpartition("_")[2])


def split(options):
    examples = read_examples(clips_of(options, "digits"))
    return [one for one in examples if take(one) >= 5], [one for one in examples if take(one) < 5]


@contextmanager
def loaded(model, **settings):
    with tempfile.TemporaryDirectory() as folder:
        write_model(Path(folder, "model"), model)
        yield Recognizer(Settings(model=f"{folder}/model", **settings))


def accuracy(recognizer, examples):
    return np.mean([spoken(recognizer.transcribe(one.audio)) == one.phrase for one in examples])


def in_noise(options, examples):
    """Add each of the noises in turn, 10 dB below the clip, and for 0.4 s on either side."""
    noises, rng = [read_audio(clip.path) for clip in clips_of(options, "noise")], np.random.default_rng(0)
    for index, one in enumerate(examples):
        audio, noise = np.pad(one.audio, 6400), noises[index % len(noises)]
        piece = noise[rng.integers(noise.size - audio.size) :][: audio.size]
        yield one._replace(audio=audio + piece * np.float32(one.audio.std() / (noise.std() * 10**0.5)))


def kinds(options):
    """With nothing rejected. Live CPU is for digits half a second apart, with partials."""
    train, test = split(options)
    noisy, talk = list(in_noise(options, test)), np.concatenate([np.pad(one.audio, (0, 9600)) for one in test[::10]])
    for plan in PLANS:
        began = time.process_time()
        model, seconds = fit(train, plan.checked()), time.process_time() - began
        with loaded(model, reject=False) as recognizer:
            clean, in_din, began = accuracy(recognizer, test), accuracy(recognizer, noisy), time.process_time()
            list(feed_live(recognizer.stream(), talk))
            cpu = (time.process_time() - began) / talk.size * RATE
        yield f"{' '.join(plan[:3])}: {clean:.1%}, in noise {in_din:.1%}, training {seconds:.0f} s, live CPU {cpu:.3f}"


def speakers(options):
    """Each speaker's test split, by a model of ten takes from each of the others."""
    train, test = split(options)
    for kind in "gmm", "discrete", "fuzzy", "dtw", "fuzzy-dtw", "interval":
        found = []
        for speaker in sorted({one.name.split("_")[-2] for one in test}):
            others = [one for one in train if f"_{speaker}_" not in one.name and take(one) < 15]
            with loaded(fit(others, Plan(kind).checked()), reject=False) as recognizer:
                found.append(accuracy(recognizer, [one for one in test if f"_{speaker}_" in one.name]))
        yield f"{kind}, leaving one speaker out: {np.mean(found):.1%}"


def command_trained(clips, folder, *flags):
    """Return the seconds that `streamasr train` takes, start-up included, and what it says."""
    Path(folder, "clips.tsv").write_text(
        "path\ttext\n" + "".join(f"{clip.path.resolve()}\t{clip.text}\n" for clip in clips)
    )
    began = time.monotonic()
    said = subprocess.check_output(
        [*STREAMASR, "train", f"{folder}/clips.tsv", "--out", f"{folder}/model", "--overwrite", *flags], text=True
    )
    return time.monotonic() - began, said


def few(options):
    """Five takes of each word by one speaker, with no --kind. For rejection, half the digits are not taught."""
    clips, rows = clips_of(options, "digits"), []
    for index, speaker in enumerate(sorted({clip.speaker for clip in clips})):
        own = [clip for clip in clips if clip.speaker == speaker]
        train, test = [clip for clip in own if 5 <= take(clip) < 10], [clip for clip in own if take(clip) < 5]
        with tempfile.TemporaryDirectory() as folder:
            seconds, said = command_trained(train, folder)
            recognizer = Recognizer(Settings(model=f"{folder}/model", reject=False))
            right = np.mean([spoken(recognizer.transcribe(clip.path)) == clip.text for clip in test])
            taught = {clip.text for clip in train if int(clip.path.name[0]) % 2 == index % 2}
            command_trained([clip for clip in train if clip.text in taught], folder)
            recognizer = Recognizer(Settings(model=f"{folder}/model"))
            refused = [(clip.text in taught, not spoken(recognizer.transcribe(clip.path))) for clip in test]
        rows.append(
            [right, seconds, *(np.mean([no for known, no in refused if known == side]) for side in (False, True))]
        )
        yield f"{speaker}: {said.splitlines()[-2].partition(':')[0]}, {np.round(rows[-1], 2)}"
    yield "right {:.1%}, trained in {:.1f} s; rejected {:.1%} of untaught words and {:.1%} of taught".format(
        *np.mean(rows, 0)
    )


def intervals(options):
    """Loud digits peak above a tenth of full scale. Certain ones are heard again, with samples moved to the bound."""
    (train, test), rng = split(options), np.random.default_rng(0)
    loud, certain, changed = [one for one in test if abs(one.audio).max() > 0.1], 0, 0
    with loaded(fit(train, Plan("interval")), reject=False) as recognizer:
        for one in loud:
            stream, audio = recognizer.stream(live=False), np.pad(one.audio, 6400)
            finals = [event for event in stream.feed(audio) + stream.flush() if isinstance(event, Final)]
            if len(finals) == 1 and finals[0].certain:
                certain += 1
                for signs in rng.choice([-1, 1], audio.size), np.sign(audio), -np.sign(np.diff(audio, append=0)):
                    changed += spoken(recognizer.transcribe(audio + np.float32(0.5 / 32768) * signs)) != spoken(finals)
    yield f"{certain} of {len(loud)} loud digits are certain; {changed} of {3 * certain} perturbations changed one"


def hmmlearn(options):
    """Both on ten takes from each speaker. hmmlearn gets our features, and as many states, Gaussians and rounds."""
    from hmmlearn.hmm import GMMHMM

    train, test = split(options)
    train, began = [one for one in train if take(one) < 15], time.process_time()
    model, seconds = fit(train, Plan("gmm")), time.process_time() - began
    with loaded(model, reject=False) as recognizer:
        yield f"streamasr: {accuracy(recognizer, test):.1%}, trained in {seconds:.1f} s"
    recipe, models, began = choose_recipe(train, "mfcc"), {}, time.process_time()

    def features(one):
        return with_deltas(cepstra_of(recipe, False, Energies(recipe).push(one.audio)))

    for word, units in zip(model.header.names[1:], model.arrays["tying"][1:, 0, 0], strict=True):
        states, own = (units >= 0).sum(), [features(one) for one in train if one.phrase == word]
        mixtures = int((model.arrays["weights"][units[:states]] > 0).sum(axis=1).mean().round())
        peer = GMMHMM(
            states,
            mixtures,
            n_iter=10,
            tol=0,
            init_params="mcw",
            params="tmcw",
            random_state=0,
            covars_weight=1,
            covars_prior=0,
            weights_prior=2,
            means_weight=1e-3,
        )
        steps = np.eye(states) + np.eye(states, k=1)
        peer.startprob_, peer.transmat_ = np.eye(states)[0], steps / steps.sum(axis=1, keepdims=True)
        peer.transmat_prior = 1 + steps
        models[word] = peer.fit(np.concatenate(own), list(map(len, own)))
    seconds = time.process_time() - began
    right = np.mean([max(models, key=lambda word: models[word].score(features(one))) == one.phrase for one in test])
    yield f"hmmlearn: {right:.1%}, trained in {seconds:.1f} s"
