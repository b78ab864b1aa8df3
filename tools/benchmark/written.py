"""Punctuation, capitals and written numbers."""

import re
from collections import Counter

from rapidfuzz.distance import Levenshtein

KINDS = {",": "comma", ".": "full stop", "!": "full stop", "?": "question mark"}


def features(text):
    """Return the bare words, and for each the set of what is scored on it."""
    found = re.findall(r"([\w']+)([^\w']*)", text.replace("’", "'"))  # noqa: RUF001
    marks = [{KINDS[mark] for mark in after if mark in KINDS} for _, after in found]
    scored = [
        kinds | ({"capital"} if word[0].isupper() else set()) for (word, _), kinds in zip(found, marks, strict=True)
    ]
    if scored:
        scored[0].discard("capital")
        scored[-1].discard("full stop")
    return [word.lower() for word, _ in found], scored


def f1_scores(references, hypotheses):
    """Score the words that both sides have, leaving out each text's first capital and last full stop."""
    right, total = Counter(), Counter()
    for (words, wanted), (heard, given) in zip(map(features, references), map(features, hypotheses), strict=True):
        for block in Levenshtein.opcodes(words, heard).as_matching_blocks():
            for a, b in zip(wanted[block.a : block.a + block.size], given[block.b :], strict=False):
                right.update(a & b)
                total.update([*a, *b])
    return ", ".join(f"{kind} {2 * right[kind] / total[kind]:.2f}" for kind in sorted(total))
