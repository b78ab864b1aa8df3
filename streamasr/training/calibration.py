"""Gives a model of commands its verifier, and learns from held-out examples what that should accept."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from streamasr.features.background import speech_in
from streamasr.features.cepstra import Energies, Recipe
from streamasr.models.trained.file import Arrays, Limit, Trained, Verification
from streamasr.models.trained.spectra import spectrum_of
from streamasr.models.trained.verifier import ARRAYS, References, word_by_word
from streamasr.training.augmentation import in_noise, in_quiet
from streamasr.training.examples import Example
from streamasr.training.plan import PHRASE_KINDS
from streamasr.training.templates import packed, spectral_recipe, spectrum_in, typical_spectra
from streamasr.training.trials import fold_repeats, held_out, recognised
from streamasr.units import Floats


class Room(NamedTuple):
    """Where held-out examples are heard, with noise so far below their peak.
    Noise changes all distances alike, so the more there is, the greater the `power` of the other phrases'.
    The limit for few trials is `spread` times their median. In loud noise, more would let in any talk."""

    setting: Callable[[Example, np.random.Generator, float], Example]
    noise_db: float
    power: float
    spread: float = 1.42


def as_recorded(example: Example, rng: np.random.Generator, noise_db: float) -> Example:
    return example


QUIET = Room(in_quiet, -45, 0.45)
ROOMS = QUIET._replace(setting=as_recorded), QUIET, Room(in_noise, -32, 0.7), Room(in_noise, -20, 1.0, 1.33)
ACCEPTED, ENOUGH_TRIALS, FOLDS = 98, 600, 5
"""The percentage of held-out examples to be accepted in each room. So rare a miss takes many trials to place."""
DRIFT, DOUBT = 0.05, 0.2
"""Shares that are added to a limit: a voice drifts from one day to the next, and few examples seldom show how far it
may stray. The second is divided by the root of their number."""
FEW_TRIALS = 100
"""With fewer trials, one poor take would set that percentile."""
LET_IN = 25
"""With one example of each phrase, the percentage of untaught ones to be accepted."""
Spectra = dict[str, list[Floats]]


class Hearing(NamedTuple):
    din: float
    mismatch: float


def spectra_of(recipe: Recipe, examples: Sequence[Example]) -> Spectra:
    found = defaultdict(list)
    for example in examples:
        found[example.phrase].append(spectrum_in(recipe, example))
    return found


def word_spectra(recipe: Recipe, model: Trained, examples: Sequence[Example]) -> Spectra:
    """Cut longer phrases where the model hears their words, since it can also put those in other orders."""
    found, rng = defaultdict(list), np.random.default_rng(0)
    heard = [in_quiet(one, rng, QUIET.noise_db) for one in examples if one.words[1:]]
    for example, lattice in zip(heard, recognised(model, heard), strict=True):
        if lattice and tuple(span.word for span in lattice.best) == example.words:
            parts = word_by_word(Energies(recipe).push(example.audio), lattice.best)
            for word, speech in zip(example.words, parts, strict=True):
                found[word].append(spectrum_of(speech))
    return found


def reference_arrays(recipe: Recipe, spectra: Spectra) -> Arrays:
    return dict(zip(ARRAYS, packed([typical_spectra(recipe, group) for group in spectra.values()]), strict=True))


def hearings(
    recipe: Recipe, examples: Sequence[Example], words: Spectra, folds: np.ndarray
) -> dict[Room, list[Hearing]]:
    """An example whose phrase is all held out is taken for the nearest that is left."""
    rng, found = np.random.default_rng(0), defaultdict(list)
    for rest, held in held_out(examples, folds, ENOUGH_TRIALS):
        spectra = words | spectra_of(recipe, rest)
        references = References(recipe, list(spectra), reference_arrays(recipe, spectra))
        for example, room in product(held, ROOMS):
            speech = speech_in(Energies(recipe).push(room.setting(example, rng, room.noise_db).audio))
            each = references.distances(speech)
            found[room].append(Hearing(speech.din, each.get(example.phrase, min(each.values())).mismatch(room.power)))
    return found


def most_accepted(room: Room, mismatches: np.ndarray) -> float:
    if mismatches.size < FEW_TRIALS:
        return room.spread * np.median(mismatches)
    return np.percentile(mismatches, ACCEPTED) * (1 + DRIFT + DOUBT / np.sqrt(mismatches.size))


def limit_in(room: Room, heard: list[Hearing], taught: bool) -> Limit:
    dins, mismatches = np.transpose(heard)
    most = most_accepted(room, mismatches) if taught else np.percentile(mismatches, LET_IN)
    return Limit(float(np.median(dins)), room.power, float(most))


def calibrated(model: Trained, examples: Sequence[Example]) -> Trained:
    """Accept nearly all held-out examples. With one of each phrase, reject most phrases that are held out."""
    if len(examples) == 1:
        return model
    recipe, folds = spectral_recipe(examples), fold_repeats(examples, FOLDS, commands=True)
    words = {} if model.header.kind in PHRASE_KINDS else word_spectra(recipe, model, examples)
    repeated = bool(folds.max() >= 0)
    heard = hearings(recipe, examples, *((words, folds) if repeated else ({}, np.arange(len(examples)))))
    limits = sorted((limit_in(room, heard[room], repeated) for room in ROOMS), key=lambda limit: limit.din)
    spectra = words | spectra_of(recipe, examples)
    header = replace(model.header, verification=Verification(recipe, list(spectra), limits))
    return Trained(header, model.arrays | reference_arrays(recipe, spectra))
