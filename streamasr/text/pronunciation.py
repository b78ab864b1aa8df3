"""How far apart two spellings of a name sound. A name may be of any language, so a letter has several readings."""

import re
from functools import cache, lru_cache

SILENT = "-"
READINGS = {
    "s?tch|cz": "C",
    "sc?h|sz|zh|rz": "S",
    "ch": "CkS",
    "ph": "f",
    "ck|q": "k",
    "c(?=[eiy])": "skC",
    "c": "kC",
    "g(?=[eiy])": "gJ",
    "j": "Ji",
    "x": "ksS",
    "w": "uv",
    "y|ee": "i",
    "oo": "u",
    "h": "h-",
    "r(?![aeiouy])": "r-",
    "e$": "e-",
}
"""C, J and S are as in chin, gin and shin. Many accents have no r unless a vowel follows."""
GRAPHEME = re.compile("|".join(f"({spelling})" for spelling in [*READINGS, "."]))
VOWELS = "aeiou"
NEAR = {0.3: [VOWELS, "pb", "td", "kg", "fv", "sz", "CJ", "CS"], 0.5: ["mn", "szSCJ", "bv", "ptk", "bdg", "lr", "dJ"]}
"""The cost of taking a sound for another of its group. Any other costs 1."""
VOWEL, FAINT = 0.5, 0.1
"""The cost of leaving out a vowel, and a letter that may be silent."""


@lru_cache(maxsize=1024)
def sounds(letters: str) -> list[str]:
    """Return the possible sounds of each letter or digraph."""
    readings, graphemes = list(READINGS.values()), GRAPHEME.finditer(re.sub(r"([^eo])\1", r"\1", letters))
    return [[*readings, match[0]][(match.lastindex or 0) - 1] for match in graphemes]


@cache
def omission(sound: str) -> float:
    return FAINT if SILENT in sound else VOWEL if set(sound) & set(VOWELS) else 1.0


@cache
def substitution(one: str, other: str) -> float:
    these, those = set(one) - {SILENT}, set(other)
    near = (cost for cost, groups in NEAR.items() for group in groups if these & set(group) and those & set(group))
    return 0.0 if these & those else min(near, default=1.0)


def distance(one: str, other: str) -> float:
    """Return the edit distance of their sounds, as a share of the cost of leaving out all of the longer."""
    these, those = sounds(one), sounds(other)
    row = [sum(map(omission, those[:count])) for count in range(len(those) + 1)]
    length = max(row[-1], sum(map(omission, these)), FAINT)
    for this in these:
        above, row = row, [row[0] + omission(this)]
        for at, that in enumerate(those):
            row.append(
                min(above[at] + substitution(this, that), above[at + 1] + omission(this), row[at] + omission(that))
            )
    return row[-1] / length
