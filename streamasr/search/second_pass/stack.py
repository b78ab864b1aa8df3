"""Stack decoding: A* over the beginnings of sentences, with the trellis's future as its heuristic."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from heapq import heappop, heappush, nlargest
from itertools import count
from math import inf
from typing import NamedTuple

import numpy as np

from streamasr.search.language import Context
from streamasr.search.lattice import Sentence
from streamasr.search.second_pass.backpointers import BEGINNING, Backpointer, spell_each, unwound, words_of
from streamasr.search.second_pass.trellis import FINISH, Trellis
from streamasr.search.space import Space

SHORTLIST, BREADTH = 8, 40
Ends = dict[int, tuple[float, Backpointer | None]]


class Entry(NamedTuple):
    """So many labels with their language score, and their best acoustic score for each node where they can end."""

    length: int
    language: float
    context: Context
    ends: Ends


def successors(space: Space, trellis: Trellis, entry: Entry, shortlist: int) -> Iterator[Entry]:
    """The fast match ranks the next labels by upper bounds: the trellis's future for the sound, and a ceiling
    for the language. Only the shortlist gets its true language score and a place on the stack."""
    ends: dict[int, Ends] = defaultdict(dict)
    bounds: dict[int, float] = defaultdict(lambda: -inf)
    for node, (so_far, backpointer) in entry.ends.items():
        for target, label, acoustic, ceiling, frame in trellis.steps.get(node, ()):
            if so_far + acoustic > ends[label].get(target, (-inf,))[0]:
                ends[label][target] = so_far + acoustic, Backpointer(label, frame, backpointer)
            bounds[label] = max(bounds[label], so_far + acoustic + ceiling + trellis.future[target])
    labels = nlargest(shortlist, bounds, key=bounds.__getitem__)
    spelled = spell_each(space.language, entry.context, np.array(labels, np.int32))
    for label, (score, context) in zip(labels, spelled, strict=True):
        if score > -inf:
            yield Entry(entry.length + 1, entry.language + score, context, ends[label])


def stack_decode(
    space: Space, trellis: Trellis, shortlist: int = SHORTLIST, breadth: int = BREADTH
) -> Iterator[Sentence]:
    """Yield different sentences, best first. At most `breadth` entries of any one length are extended."""
    order, extended, seen = count(), Counter[int](), set()
    stack = [(0.0, next(order), Entry(0, 0.0, BEGINNING, {trellis.start: (0.0, None)}))]
    while stack:
        cost, _, entry = heappop(stack)
        if FINISH in entry.ends:
            spans = words_of([*unwound(entry.ends[FINISH][1])][:0:-1], space.spellings)
            if (words := tuple(span.word for span in spans)) not in seen:
                seen.add(words)
                yield spans, -cost
        elif extended[entry.length] < breadth:
            extended[entry.length] += 1
            for longer in successors(space, trellis, entry, shortlist):
                promise = max(score + trellis.future[node] for node, (score, _) in longer.ends.items())
                heappush(stack, (-longer.language - promise, next(order), longer))
