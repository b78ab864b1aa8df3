"""Tells a text that may still be revised as pieces that only ever add to it."""

import re

from rapidfuzz.distance import Levenshtein

WORD_END, REACH = re.compile(r"\S(?= |\Z)"), 40
"""A revision moves the end of what was told by at most so many characters."""


class Deltas:
    def __init__(self) -> None:
        self._covered = ""

    def after(self, text: str) -> str:
        """Return what `text` adds. If it revises what was told, go on from the word that best matches that's end."""
        ends = [end.end() for end in WORD_END.finditer(text, max(0, len(self._covered) - REACH))]
        near = [end for end in [0, *ends] if abs(end - len(self._covered)) <= REACH]
        told = min(near, key=lambda end: Levenshtein.distance(self._covered, text[:end]), default=len(text))
        if not (delta := text[told:]):
            return ""
        apart, self._covered = bool(self._covered) and not told, text
        return " " * apart + delta
