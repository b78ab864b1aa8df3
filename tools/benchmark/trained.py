"""Models trained on `digits`. Takes 0 to 4 are the test split."""

import subprocess
import tempfile
import time
from contextlib import contextmanager
from itertools import compress
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from streamasr.audio.files import read_audio
from streamasr.evaluation.scoring import spoken
from streamasr.features.cepstra import Energies
from streamasr.features.dynamics import with_deltas
from streamasr.kinds import KINDS
from streamasr.models.trained.file import write_model
from streamasr.protocol import Final
from streamasr.recognition.recognizer import Recognizer
from streamasr.settings import Settings
from streamasr.training.choice import fit, train
from streamasr.training.examples import choose_recipe, read_examples
from streamasr.training.hmms import cepstra_of
from streamasr.training.plan import Plan
from streamasr.units import RATE
from tools.benchmark.files import STREAMASR
from tools.benchmark.own_words import clips_of
from tools.benchmark.session import feed_live

VARIANTS = [
    Plan("fuzzy", "probability"),
    Plan("discrete", "one-stream"),
    *(Plan("discrete", variant, "lpcc") for variant in KINDS["discrete"]),
    *(Plan(kind, "time-domain") for kind in ("dtw", "fuzzy-dtw")),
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


def in_quiet_and_noise(recognizer, test, noisy):
    return f"{accuracy(recognizer, test):.1%}, in noise {accuracy(recognizer, noisy):.1%}"


def defaults(options):
    """Each kind as `train` makes it. Live CPU is for digits half a second apart, with partials."""
    examples, test = split(options)
    noisy, talk = list(in_noise(options, test)), np.concatenate([np.pad(one.audio, (0, 9600)) for one in test[::10]])
    for kind in KINDS:
        began = time.process_time()
        model, seconds = train(examples, Plan(kind)), time.process_time() - began
        with loaded(model) as recognizer:
            right, began = in_quiet_and_noise(recognizer, test, noisy), time.process_time()
            list(feed_live(recognizer.stream(), talk))
            cpu = (time.process_time() - began) / talk.size * RATE
        with loaded(model._replace(header=replace(model.header, verification=None)), reject=False) as recognizer:
            nearest = in_quiet_and_noise(recognizer, test, noisy)
        yield f"{kind}: {right}; nothing rejected {nearest}; training {seconds:.0f} s, live CPU {cpu:.3f}"


def variants(options):
    """With nothing rejected."""
    examples, test = split(options)
    noisy = list(in_noise(options, test))
    for plan in VARIANTS:
        with loaded(fit(examples, plan), reject=False) as recognizer:
            yield f"{' '.join(plan[:3])}: {in_quiet_and_noise(recognizer, test, noisy)}"


def untaught(options):
    """The even digits are taught, and then the odd ones, by 20 takes from each speaker. One kind also hears noise."""
    examples, test = split(options)
    digits, voices = (np.array([Path(one.name).name.split("_")[field] for one in test]) for field in (0, 1))
    taught = np.array([digits.astype(int) % 2 == half for half in (0, 1)])
    for kind in KINDS:
        clips, refused = {"quiet": test} | ({"noise": list(in_noise(options, test))} if kind == "gmm" else {}), []
        for known in taught:
            phrases = {one.phrase for one in compress(test, known)}
            with loaded(
                train([one for one in examples if one.phrase in phrases and take(one) < 25], Plan(kind))
            ) as recognizer:
                refused.append(
                    [[not spoken(recognizer.transcribe(one.audio)) for one in own] for own in clips.values()]
                )
        for name, no in zip(clips, np.swapaxes(refused, 0, 1), strict=True):
            worst = max(no[taught & (voices == voice)].mean() for voice in set(voices))
            yield (
                f"{kind}, {name}: rejects {no[taught].mean():.1%} of taught words, up to {worst:.0%} of a speaker's, "
                f"and {no[~taught].mean():.1%} of untaught ones"
            )


def kinds(options):
    for part in defaults, untaught, variants:
        yield from part(options)


def speakers(options):
    """Each speaker's test split, by a model of ten takes from each of the others."""
    examples, test = split(options)
    for kind in "gmm", "discrete", "fuzzy", "dtw", "fuzzy-dtw", "interval":
        found = []
        for speaker in sorted({one.name.split("_")[-2] for one in test}):
            others = [one for one in examples if f"_{speaker}_" not in one.name and take(one) < 15]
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
        examples, test = [clip for clip in own if 5 <= take(clip) < 10], [clip for clip in own if take(clip) < 5]
        with tempfile.TemporaryDirectory() as folder:
            seconds, said = command_trained(examples, folder)
            recognizer = Recognizer(Settings(model=f"{folder}/model", reject=False))
            right = np.mean([spoken(recognizer.transcribe(clip.path)) == clip.text for clip in test])
            taught = {clip.text for clip in examples if int(clip.path.name[0]) % 2 == index % 2}
            command_trained([clip for clip in examples if clip.text in taught], folder)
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
    (examples, test), rng = split(options), np.random.default_rng(0)
    loud, certain, changed = [one for one in test if abs(one.audio).max() > 0.1], 0, 0
    with loaded(fit(examples, Plan("interval")), reject=False) as recognizer:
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

    examples, test = split(options)
    examples, began = [one for one in examples if take(one) < 15], time.process_time()
    model, seconds = fit(examples, Plan("gmm")), time.process_time() - began
    with loaded(model, reject=False) as recognizer:
        yield f"streamasr: {accuracy(recognizer, test):.1%}, trained in {seconds:.1f} s"
    recipe, models, began = choose_recipe(examples, "mfcc"), {}, time.process_time()

    def features(one):
        return with_deltas(cepstra_of(recipe, False, Energies(recipe).push(one.audio)))

    for word, units in zip(model.header.names[1:], model.arrays["tying"][1:, 0, 0], strict=True):
        states, own = (units >= 0).sum(), [features(one) for one in examples if one.phrase == word]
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
