"""Chooses the templates of each phrase, and for fuzzy matching the membership function."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from streamasr.features.background import speech_in
from streamasr.features.cepstra import Energies, Recipe
from streamasr.features.intervals import Interval, k_means
from streamasr.models.trained.file import Header, Trained
from streamasr.models.trained.spectra import masked, spectrum_of
from streamasr.models.trained.templates import adapts, framer, pattern
from streamasr.models.trained.warp import Templates, warp
from streamasr.training.augmentation import PAUSE
from streamasr.training.examples import Example, choose_recipe
from streamasr.training.plan import Plan
from streamasr.units import Floats, Ints

MOST_TEMPLATES, OUTLINE_FRAMES, TRIALS = 80, 12, 100
LIFTER, SPECTRAL_COUNT = 12, 10
INTERVAL_FLOOR = 2e-4
"""Under a lower one, faint bands would widen the intervals."""
CRISP = 0.0, 1e8
MEMBERSHIPS = (0.1, 90), (2, 60), (0.5, 40)
"""Candidates for the tolerance and the limit, as percentiles of the distance between any two frames."""


def typical(patterns: list[Floats]) -> Sequence[int]:
    """Return which patterns are nearest the centres of MOST_TEMPLATES clusters of their outlines."""
    if len(patterns) <= MOST_TEMPLATES:
        return range(len(patterns))
    outlines = np.array(
        [one[np.linspace(0, len(one) - 1, OUTLINE_FRAMES).round().astype(int)].ravel() for one in patterns]
    )
    seeds = outlines[np.random.default_rng(0).permutation(len(outlines))[:MOST_TEMPLATES]]
    centres, nearest, _ = k_means(Interval(outlines, 0 * outlines), Interval(seeds, 0 * seeds))
    apart = np.linalg.norm(outlines - centres.middle[nearest], axis=1)
    return [int(np.where(nearest == cluster, apart, np.inf).argmin()) for cluster in np.unique(nearest)]


def choose_membership(patterns: list[Floats], owners: np.ndarray, templates: Templates) -> tuple[float, float]:
    """Return the candidate under which most templates, each held out in turn, are nearest their own phrase."""
    rng, frames = np.random.default_rng(0), templates.features.T
    apart = np.linalg.norm(rng.choice(frames, 5000) - rng.choice(frames, 5000), axis=1)

    def hits(membership: tuple[float, float]) -> int:
        fuzzy, count = templates._replace(tolerance=membership[0], limit=membership[1]), 0
        for held in range(0, len(patterns), len(patterns) // TRIALS + 1):
            found = warp(fuzzy, patterns[held], np.zeros_like(patterns[held]))
            found[held] = np.inf
            count += owners[found.argmin()] == owners[held]
        return count

    return max(((float(low), float(high)) for low, high in np.percentile(apart, MEMBERSHIPS)), key=hits)


def spectral_recipe(examples: Sequence[Example]) -> Recipe:
    """The highest cepstra say more of the noise than of the word."""
    return replace(choose_recipe(examples, "mfcc"), count=SPECTRAL_COUNT, lifter=SPECTRAL_COUNT)


def spectrum_in(recipe: Recipe, example: Example) -> Floats:
    return spectrum_of(speech_in(Energies(recipe).push(example.audio)))


def typical_spectra(recipe: Recipe, spectra: list[Floats]) -> list[Floats]:
    return [spectra[index] for index in typical([masked(recipe, one) for one in spectra])]


def packed(groups: list[list[Floats]]) -> tuple[Floats, Ints, Ints]:
    """Return all the groups' frames, each template's bounds in them, and its group."""
    templates = [one for group in groups for one in group]
    return (
        np.concatenate(templates, dtype=np.float32),
        np.cumsum([0, *map(len, templates)], dtype=np.int32),
        np.repeat(np.arange(len(groups), dtype=np.int32), [*map(len, groups)]),
    )


def frames_of(header: Header, example: Example) -> Floats:
    return framer(header).push(np.pad(example.audio, PAUSE))


def templates_of(header: Header, examples: Sequence[Example]) -> list[Floats]:
    """examples: of one phrase."""
    if adapts(header):
        return typical_spectra(header.recipe, [spectrum_in(header.recipe, one) for one in examples])
    patterns = [pattern(header, frames_of(header, one))[0] for one in examples]
    return [patterns[index] for index in typical(patterns)]


def train_templates(examples: Sequence[Example], plan: Plan) -> Trained:
    phrases = sorted({example.phrase for example in examples})
    recipe = replace(choose_recipe(examples, plan.features), lifter=LIFTER)
    header = Header(kind=plan.kind, variant=plan.variant, recipe=recipe, phrases=phrases)
    if adapts(header):
        header = replace(header, recipe=spectral_recipe(examples))
    elif plan.kind == "interval":
        header = replace(header, recipe=replace(recipe, floor=INTERVAL_FLOOR), bound=plan.bound)
    features, bounds, owners = packed(
        [templates_of(header, [one for one in examples if one.phrase == phrase]) for phrase in phrases]
    )
    membership = CRISP
    if plan.kind == "fuzzy-dtw":
        frames = masked(header.recipe, features).copy() if adapts(header) else features
        templates = Templates(frames.T.copy(), bounds, slope_limited=plan.variant == "slope-limited")
        membership = choose_membership(np.split(frames, bounds[1:-1]), owners, templates)
    arrays = {"features": features, "bounds": bounds, "owners": owners}
    return Trained(header, arrays | {"membership": np.array(membership, np.float32)})
