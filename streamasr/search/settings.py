"""How settings shape the search."""

from math import inf
from typing import NamedTuple

from streamasr.search.pruning import EVERY_PATH, OTHER_WORDS_AT_BOUNDARIES, Pruning

GRAMMAR_BEAM, GRAMMAR_TOKENS = 2.0, 64
"""The beam is this many times wider under a grammar, whose path must outlive sounds that it does not fit."""
RIVALS = {"exact": EVERY_PATH, "word-dependent": OTHER_WORDS_AT_BOUNDARIES, "lattice": OTHER_WORDS_AT_BOUNDARIES}


class SearchSettings(NamedTuple):
    """A beam or a count of zero asks for the model's own."""

    beam: float
    max_active: int
    min_active: int
    histogram: str
    adaptive_beam: bool
    word_end_beam: float
    word_start_beam: float
    silence_beam: float
    opening_beam: float
    opening_frames: int
    grammar: str
    search: str
    rescore_lm: str
    nbest: int


def choose_pruning(settings: SearchSettings, usual: Pruning) -> Pruning:
    widening = GRAMMAR_BEAM if settings.grammar else 1.0
    chosen = 0, settings.word_end_beam, settings.word_start_beam, settings.silence_beam
    inside, boundary, start, silence = (widening * (a or b) for a, b in zip(chosen, usual.group_beams, strict=True))
    return usual._replace(
        beam=widening * (settings.beam or usual.beam),
        max_active=settings.max_active or max(usual.max_active, GRAMMAR_TOKENS * bool(settings.grammar)),
        min_active=settings.min_active or usual.min_active,
        exact=settings.histogram == "exact",
        adaptive=settings.adaptive_beam,
        group_beams=(inside, boundary, start, silence),
        opening_beam=float(settings.opening_beam or inf),
        opening_frames=settings.opening_frames if settings.opening_beam else 0,
        rivals=RIVALS.get(settings.search, usual.rivals),
    )
