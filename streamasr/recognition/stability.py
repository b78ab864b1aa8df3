"""Judges how many of a partial's words will hold."""

from streamasr.protocol import Seconds, Word

PROOFS = ((0.6, 0.97), (1.1, 0.9), (1.8, 0.75), (3.2, 0.0))
"""A word holds once this many seconds follow it and it has this confidence."""


def count_stable(words: list[Word], before: list[Word], heard: Seconds) -> int:
    """Count the leading words that the partial `before` agrees on, and that pass one of the PROOFS."""
    count = 0
    for word, earlier in zip(words, before, strict=False):
        proven = any(heard - word.end >= age and word.confidence >= confidence for age, confidence in PROOFS)
        if word.word != earlier.word or not proven:
            break
        count += 1
    return count
