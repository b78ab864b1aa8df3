"""Trains a model, with cross-validation to choose its kind and to learn what it should reject."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from rapidfuzz.distance import Levenshtein

from streamasr.errors import StreamasrError
from streamasr.features.frames import HOP
from streamasr.kinds import TEMPLATE_KINDS
from streamasr.language.vocabulary import LanguageSettings
from streamasr.models.trained.file import MAX_NAMES, Trained
from streamasr.models.trained.model import ready
from streamasr.models.trained.phrases import LONGEST_FRAMES
from streamasr.training.examples import Example, in_a_room, is_connected
from streamasr.training.hmms import train_hmm
from streamasr.training.plan import Plan
from streamasr.training.templates import train_templates
from streamasr.units import RATE

FOLDS, ENOUGH_TRIALS, MANY_EXAMPLES = 5, 250, 20
ACCEPTED, MARGIN, LOOSE_MARGIN = 98, 1.06, 2.0
"""The percentile of held-out mismatches that sets the tolerance, and what it is multiplied by."""
ROOM_DB = -45.0


class Trial(NamedTuple):
    errors: int
    words: int
    mismatch: float


def fit(examples: Sequence[Example], plan: Plan) -> Trained:
    if plan.kind == "trajectory":
        from streamasr.training.trajectories import train_trajectories  # scikit-learn takes a second to load.

        return train_trajectories(examples, plan)
    return (train_templates if plan.kind in TEMPLATE_KINDS else train_hmm)(examples, plan)


def try_out(trained: Trained, examples: Sequence[Example]) -> list[Trial]:
    model, rng, trials = ready(trained), np.random.default_rng(1), []
    space = model.head.vocabulary(LanguageSettings()).dictation(set())
    for example in examples:
        audio = in_a_room(example, rng, ROOM_DB).audio
        encoder, search = model.encoder(), model.head.decoder(space, model.head.pruning)
        encoder.push(audio)
        search.advance(encoder.final_pass(audio.size).values, 0)
        lattice = search.ended()
        heard = [span.word for span in lattice.best] if lattice else []
        trials.append(
            Trial(Levenshtein.distance(example.words, heard), len(example.words), lattice.mismatch if lattice else 0)
        )
    return trials


def cross_validate(examples: Sequence[Example], plan: Plan, folds: np.ndarray) -> list[Trial]:
    """folds: each example's, or -1 for one that is never held out."""
    trials: list[Trial] = []
    for fold in np.unique(folds[folds >= 0]):
        if len(trials) < ENOUGH_TRIALS:
            held = np.random.default_rng(0).permutation(np.flatnonzero(folds == fold))[:ENOUGH_TRIALS]
            rest = [examples[index] for index in np.setdiff1d(np.arange(len(examples)), held)]
            trials += try_out(fit(rest, plan), [examples[index] for index in held])
    return trials


def fold_repeats(examples: Sequence[Example], commands: bool) -> np.ndarray:
    """Deal each phrase's examples out to the folds. A command said only once has to stay in training."""
    counts, order = (
        Counter(example.phrase for example in examples),
        np.argsort([one.phrase for one in examples], kind="stable"),
    )
    lone = [commands and counts[example.phrase] == 1 for example in examples]
    return np.where(lone, -1, np.argsort(order) % FOLDS)


def candidates(examples: Sequence[Example], plan: Plan, commands: bool) -> list[str]:
    """Return the kinds worth trying, the one to prefer in a tie first."""
    phrases = len({example.phrase for example in examples})
    if not commands or plan.lexicon:
        return ["gmm", "mlp"]
    return ["dtw", "gmm"] if len(examples) < MANY_EXAMPLES * phrases else ["gmm", "mlp", "dtw"]


def tolerance(examples: Sequence[Example], plan: Plan, trials: list[Trial]) -> float | None:
    """Accept nearly all held-out examples. With none, reject most phrases that are left out of training."""
    if mismatches := [trial.mismatch for trial in trials if not trial.errors]:
        return float(np.percentile(mismatches, ACCEPTED)) * MARGIN
    folds = np.unique([example.phrase for example in examples], return_inverse=True)[1] % FOLDS
    mismatches = [trial.mismatch for trial in cross_validate(examples, plan, folds)] if folds.any() else []
    found = [mismatch for mismatch in mismatches if 0 < mismatch < np.inf]
    return float(np.percentile(found, 25)) if found else None


def train(examples: Sequence[Example], plan: Plan, say: Callable[[str], None] = lambda _: None) -> Trained:
    """`say` is told what was tried and why a kind was chosen."""
    phrases, longest = len({example.phrase for example in examples}), max(examples, key=lambda one: one.audio.size)
    short = longest.audio.size <= (LONGEST_FRAMES - 100) * HOP and phrases <= MAX_NAMES
    commands = short and not plan.lexicon and not is_connected(examples)
    if plan.checked().kind in (*TEMPLATE_KINDS, "fuzzy") and not short:
        raise StreamasrError(
            f"{plan.kind} takes at most {MAX_NAMES} phrases of {(LONGEST_FRAMES - 100) * HOP // RATE} s each; "
            f"there are {phrases}, and {longest.name} lasts {longest.audio.size / RATE:.1f} s"
        )
    plans = [
        plan._replace(kind=kind).checked()
        for kind in ([plan.kind] if plan.kind else candidates(examples, plan, commands))
    ]
    folds, results = fold_repeats(examples, commands), []
    for tried in plans if commands or plans[1:] else []:
        results.append(trials := cross_validate(examples, tried, folds))
        if trials:
            say(
                f"{tried.kind}: {sum(t.errors for t in trials)} errors in {sum(t.words for t in trials)} held-out words"
            )
    best = min(range(len(results)), key=lambda index: sum(trial.errors for trial in results[index]), default=0)
    if not plan.kind:
        why = (
            "no kind that was tried made fewer errors" if results[best] else "templates suit one example of each phrase"
        )
        say(f"Chose {plans[best].kind}: {why}.")
    model = fit(examples, plans[best])
    if commands:
        limit = tolerance(examples, plans[best], results[best])
    else:  # Free speech varies too much for a tight limit.
        limit = LOOSE_MARGIN * max(trial.mismatch for trial in try_out(model, examples[:: len(examples) // 50 + 1]))
    return model._replace(header=replace(model.header, tolerance=limit))
