"""Holds examples out of training, and has a model recognise them."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from streamasr.language.vocabulary import LanguageSettings
from streamasr.models.trained.file import Trained
from streamasr.models.trained.model import ready
from streamasr.search.lattice import Lattice
from streamasr.training.examples import Example


def fold_repeats(examples: Sequence[Example], count: int, commands: bool) -> np.ndarray:
    """Deal each phrase's examples out to so many folds. A command said only once stays in training, as fold -1."""
    counts, order = (
        Counter(example.phrase for example in examples),
        np.argsort([one.phrase for one in examples], kind="stable"),
    )
    lone = [commands and counts[example.phrase] == 1 for example in examples]
    return np.where(lone, -1, np.argsort(order) % count)


def held_out(
    examples: Sequence[Example], folds: np.ndarray, enough: int
) -> Iterator[tuple[list[Example], list[Example]]]:
    """Yield the examples to train on and those to try, fold by fold until there have been `enough`."""
    count = 0
    for fold in np.unique(folds[folds >= 0]):
        if count < enough:
            held = np.random.default_rng(0).permutation(np.flatnonzero(folds == fold))[:enough]
            count += held.size
            yield [examples[at] for at in np.setdiff1d(np.arange(len(examples)), held)], [examples[at] for at in held]


def recognised(trained: Trained, examples: Sequence[Example]) -> Iterator[Lattice | None]:
    model = ready(trained)
    space = model.head.vocabulary(LanguageSettings()).dictation(set())
    for example in examples:
        encoder, search = model.encoder(), model.head.decoder(space, model.head.pruning)
        encoder.push(example.audio)
        search.advance(encoder.final_pass(example.audio.size).values, 0)
        yield search.ended()
