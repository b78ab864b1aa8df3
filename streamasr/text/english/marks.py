"""Weighs a model's wish for a mark against what English word order says."""

import re
from collections.abc import Sequence

from streamasr.text.style import STOPS

MARK_SHARE = 0.35
AUXILIARY = r"(?:(?:is|are|was|were|does|did|has|could|would|should)(?:n't)?|am|can|can't|will|won't|shall|may)"
SUBJECT = r"(?:i|you|he|she|it|we|they|there|th(?:e|is|at|ese|ose)|my|your|our|his|her|their|any\w*|some\w+)"
QUESTION = re.compile(
    rf"(?:(?:and|but|so|well) )?(?:(?:who|what|where|when|why|how|which|how (?:many|much|long|often)|what time)"
    rf"(?:'s| {AUXILIARY}| do| have)|{AUXILIARY} {SUBJECT}|(?:do|don't|have|haven't) (?:i|you|we|they))\b",
    re.IGNORECASE,
)
UNFINISHED = re.compile(r"a|an|the|and|but|or|of|to|at|by|for|from|with|my|your|our|their|Mrs?\.|Dr\.")
DEPENDENT = "to", "of", "than"
ODDS = 30.0


def choose_mark(shares: dict[str, float], sentence: Sequence[str], following: str) -> str:
    """Return the mark after `sentence`, the words since the previous stop, and before the word `following`.

    shares: each mark's probability.
    """
    asks = shares["?"] * (ODDS if QUESTION.match(" ".join(sentence[:5])) else 1) > shares["."]
    stop, stops = "?" if asks else ".", sum(shares[mark] for mark in STOPS)
    if not following:
        return stop
    stops /= ODDS if UNFINISHED.fullmatch(sentence[-1]) or following in DEPENDENT else 1
    if stops + shares[","] < MARK_SHARE:
        return ""
    return stop if stops > shares[","] else ","
