"""The second pass of forward-backward search: N-best from the end of the utterance to its start.

It enters a word only where the forward score and the backward one add up to nearly the best, which is
what the trellis holds, and so it can afford a richer language model than the forward pass.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from math import inf
from typing import NamedTuple

import numpy as np

from streamasr.search.language import BREAK
from streamasr.search.lattice import Sentence
from streamasr.search.second_pass.backpointers import Backpointer, spell_all, unwound, words_of
from streamasr.search.second_pass.trellis import FINISH, Trellis
from streamasr.search.space import Space

WIDTH = 3
"""A node keeps this many times N endings in all."""

EndingScore = Callable[[Sequence[str]], float]
"""Scores the last words of a sentence, knowing nothing of those before."""


class Ending(NamedTuple):
    """`score` adds the best guess so far at the language's score to the `acoustic` one."""

    score: float
    acoustic: float
    backpointer: Backpointer | None


def leaders(endings: dict[str, Ending], most: int, width: int) -> dict[str, Ending]:
    """Endings compete fairly only if they begin alike, since the words before them are still to be scored."""
    taken, kept = Counter[tuple[str, ...]](), dict[str, Ending]()
    for text in sorted(endings, key=lambda text: -endings[text].score):
        head = tuple(text.split(" ", 2)[:2])
        taken[head] += 1
        if taken[head] <= most and len(kept) < width * most:
            kept[text] = endings[text]
    return kept


def backward_nbest(
    space: Space, trellis: Trellis, most: int, guide: EndingScore | None, width: int = WIDTH
) -> list[Sentence]:
    """Return the sentences that reach the start, best first, with the scores that the space's own language gives.

    guide: decides which endings are kept on the way. Without one, the trellis's ceilings do.
    """
    guess = cache(lambda text: guide(text.split(" ")[1:-1]) if guide else 0.0)
    endings = {FINISH: {"": Ending(0.0, 0.0, None)}}
    for node in sorted(trellis.steps):
        found: dict[str, Ending] = {}
        for target, label, acoustic, ceiling, frame in trellis.steps[node]:
            spelling = " " if target == FINISH else space.spellings[label].replace(BREAK, " ")
            for text, ending in endings.get(target, {}).items():
                longer = text if spelling == " " == text[:1] else spelling + text
                heard = ending.acoustic + acoustic
                if longer not in found or heard > found[longer].acoustic:
                    score = heard + guess(longer) if guide else ending.score + acoustic + ceiling
                    found[longer] = Ending(score, heard, Backpointer(label, frame, ending.backpointer))
        endings[node] = leaders(found, most, width)
    sentences = []
    for ending in endings.get(trellis.start, {}).values():
        backpointers = [*unwound(ending.backpointer)]
        score = ending.acoustic + spell_all(
            space.language, np.array([backpointer.label for backpointer in backpointers], np.int32)
        )
        if score > -inf:
            sentences.append((words_of(backpointers[:-1], space.spellings), score))
    return sorted(sentences, key=lambda sentence: -sentence[1])
