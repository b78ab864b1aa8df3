"""Trains a model, with cross-validation to choose its kind."""

from collections.abc import Callable, Sequence
from math import inf
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from rapidfuzz.distance import Levenshtein

from streamasr.errors import StreamasrError
from streamasr.features.frames import HOP
from streamasr.kinds import TEMPLATE_KINDS
from streamasr.models.trained.file import MAX_NAMES, Trained
from streamasr.models.trained.phrases import LONGEST_FRAMES
from streamasr.training.augmentation import in_quiet
from streamasr.training.calibration import calibrated
from streamasr.training.examples import Example, is_connected
from streamasr.training.hmms import train_hmm
from streamasr.training.plan import PHRASE_KINDS, Plan
from streamasr.training.templates import train_templates
from streamasr.training.trials import fold_repeats, held_out, recognised
from streamasr.units import RATE
lazy from streamasr.training.trajectories import train_trajectories  # scikit-learn takes a second to load.

MANY_EXAMPLES, LOOSE_MARGIN = 20, 2.0
"""Free speech varies too much for a tight limit: it may fit this much worse than any example."""
ROOM_DB, ENOUGH_TRIALS = -45.0, 250
FOLDS = 3
"""Each takes as long as the final training does."""
Splits = list[tuple[list[Example], list[Example]]]


class Trial(NamedTuple):
    errors: int
    words: int
    mismatch: float


def fit(examples: Sequence[Example], plan: Plan) -> Trained:
    if plan.kind == "trajectory":
        return train_trajectories(examples, plan)
    return (train_templates if plan.kind in TEMPLATE_KINDS else train_hmm)(examples, plan)


def try_out(trained: Trained, examples: Sequence[Example]) -> list[Trial]:
    rng, trials = np.random.default_rng(1), []
    lattices = recognised(trained, [in_quiet(example, rng, ROOM_DB) for example in examples])
    for example, lattice in zip(examples, lattices, strict=True):
        heard = [span.word for span in lattice.best] if lattice else []
        trials.append(
            Trial(Levenshtein.distance(example.words, heard), len(example.words), lattice.mismatch if lattice else 0)
        )
    return trials


def candidates(examples: Sequence[Example], plan: Plan, commands: bool) -> list[str]:
    """Return the kinds worth trying, the one to prefer in a tie first."""
    phrases = len({example.phrase for example in examples})
    if not commands or plan.lexicon:
        return ["gmm", "mlp"]
    return ["dtw", "gmm"] if len(examples) < MANY_EXAMPLES * phrases else ["gmm", "mlp", "dtw"]


def tried_out(plan: Plan, splits: Splits, to_beat: float) -> list[Trial]:
    """Return its trials fold by fold, until it has made as many errors as it had `to_beat`."""
    trials: list[Trial] = []
    for rest, held in splits:
        if sum(trial.errors for trial in trials) < to_beat:
            trials += try_out(fit(rest, plan), held)
    return trials


def choose(examples: Sequence[Example], plan: Plan, commands: bool, say: Callable[[str], None]) -> Plan:
    plans = [plan._replace(kind=kind).checked() for kind in candidates(examples, plan, commands)]
    splits, errors = list(held_out(examples, fold_repeats(examples, FOLDS, commands), ENOUGH_TRIALS)), list[int]()
    for tried in plans:
        trials = tried_out(tried, splits, min(errors, default=inf))
        errors.append(sum(trial.errors for trial in trials))
        if trials:
            say(f"{tried.kind}: {errors[-1]} errors in {sum(trial.words for trial in trials)} held-out words")
    best = plans[int(np.argmin(errors))]
    why = "no kind that was tried made fewer errors" if splits else "templates suit one example of each phrase"
    say(f"Chose {best.kind}: {why}.")
    return best


def train(examples: Sequence[Example], plan: Plan, say: Callable[[str], None] = lambda _: None) -> Trained:
    """`say` is told what was tried and why a kind was chosen."""
    phrases, longest = len({example.phrase for example in examples}), max(examples, key=lambda one: one.audio.size)
    short = longest.audio.size <= (LONGEST_FRAMES - 100) * HOP and phrases <= MAX_NAMES
    commands = short and not plan.lexicon and not is_connected(examples)
    if plan.checked().kind in PHRASE_KINDS and not short:
        raise StreamasrError(
            f"{plan.kind} takes at most {MAX_NAMES} phrases of {(LONGEST_FRAMES - 100) * HOP // RATE} s each; "
            f"there are {phrases}, and {longest.name} lasts {longest.audio.size / RATE:.1f} s"
        )
    model = fit(examples, plan.checked() if plan.kind else choose(examples, plan, commands, say))
    if commands:
        return calibrated(model, examples)
    limit = LOOSE_MARGIN * max(trial.mismatch for trial in try_out(model, examples[:: len(examples) // 50 + 1]))
    return model._replace(header=replace(model.header, tolerance=limit))
