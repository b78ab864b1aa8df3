"""Chooses the templates of each phrase, and for fuzzy matching the membership function."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from streamasr.features.intervals import Interval, k_means
from streamasr.models.trained.file import Header, Trained
from streamasr.models.trained.templates import bands_of, framer, pattern
from streamasr.models.trained.warp import Templates, warp
from streamasr.training.examples import PAUSE, Example, choose_recipe
from streamasr.training.plan import Plan
from streamasr.units import Floats

MOST_TEMPLATES, OUTLINE_FRAMES, TRIALS = 60, 12, 100
LIFTER = 12
CRISP = 0.0, 1e8
MEMBERSHIPS = (0.5, 90), (2, 60), (0.5, 40)
"""Candidates for the tolerance and the limit, as percentiles of the distance between any two frames."""


def typical(patterns: list[Floats]) -> list[Floats]:
    """Return the patterns nearest the centres of MOST_TEMPLATES clusters of their outlines."""
    if len(patterns) <= MOST_TEMPLATES:
        return patterns
    outlines = np.array(
        [one[np.linspace(0, len(one) - 1, OUTLINE_FRAMES).round().astype(int)].ravel() for one in patterns]
    )
    seeds = outlines[np.random.default_rng(0).permutation(len(outlines))[:MOST_TEMPLATES]]
    centres, nearest, _ = k_means(Interval(outlines, 0 * outlines), Interval(seeds, 0 * seeds))
    apart = np.linalg.norm(outlines - centres.middle[nearest], axis=1)
    return [patterns[np.where(nearest == cluster, apart, np.inf).argmin()] for cluster in np.unique(nearest)]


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


def train_templates(examples: Sequence[Example], plan: Plan) -> Trained:
    phrases, recipe = sorted({example.phrase for example in examples}), choose_recipe(examples, plan.features)
    header = Header(kind=plan.kind, variant=plan.variant, recipe=replace(recipe, lifter=LIFTER), phrases=phrases)

    def frames(example: Example) -> Floats:
        return framer(header).push(np.pad(example.audio, PAUSE))

    if plan.kind == "interval":
        peak = np.median([bands_of(header, frames(example)).mean(axis=1).max() for example in examples])
        header = replace(header, recipe=replace(header.recipe, floor=float(peak * recipe.floor)), bound=plan.bound)
    groups = [
        typical([pattern(header, frames(one))[0] for one in examples if one.phrase == phrase]) for phrase in phrases
    ]
    patterns = [np.ascontiguousarray(one, np.float32) for group in groups for one in group]
    features, owners = np.concatenate(patterns), np.repeat(np.arange(len(groups), dtype=np.int32), [*map(len, groups)])
    templates = Templates(features.T.copy(), np.cumsum([0, *map(len, patterns)], dtype=np.int32))
    templates = templates._replace(slope_limited=plan.variant == "slope-limited")
    membership = choose_membership(patterns, owners, templates) if plan.kind == "fuzzy-dtw" else CRISP
    arrays = {"features": features, "bounds": templates.bounds, "owners": owners}
    return Trained(header, arrays | {"membership": np.array(membership, np.float32)})
