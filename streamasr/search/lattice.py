"""Word lattices: the best path, its words' posteriors, and the next best sentences."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from math import exp, inf
from operator import itemgetter
from typing import NamedTuple, Self

import numpy as np

from streamasr.search.graph import NONE
from streamasr.search.traceback import ORIGIN

MAX_SPELLINGS = 16
"""How many ways of writing an unfinished word are followed through one link."""
SLACK_FRAMES = 1
"""Edges this close in time are taken for the same spoken word."""


class Span(NamedTuple):
    """A word from the frame of its first label to that of its last. The word may be empty."""

    source: int
    word: str
    first_frame: int
    last_frame: int


class WordEdge(NamedTuple):
    """`score` is relative to the best path into `target`, so it is never positive."""

    span: Span
    target: int
    score: float


@dataclass(frozen=True)
class Lattice:
    """Edges in order of their target, from node ORIGIN to node `end`. `score` is the best path's."""

    edges: list[WordEdge]
    end: int
    score: float

    @classmethod
    def from_links(cls, links: np.ndarray, spellings: Sequence[str], score: float, beam: float) -> Self:
        """Gather labels into words. The last link ends the paths, and a word's first label ends the word before."""
        unfinished: list[dict[Span, float]] = [{Span(ORIGIN, "", 0, 0): 0.0}]
        boundaries = set()
        for previous, rival, label, frame, deficit in links[1:].tolist():
            spans = unfinished[previous]
            if rival != NONE:
                spans = dict(spans)
                for span, behind in unfinished[rival].items():
                    if behind - deficit > max(-beam, spans.get(span, -inf)):
                        spans[span] = behind - deficit
                if len(spans) > MAX_SPELLINGS:
                    spans = dict(nlargest(MAX_SPELLINGS, spans.items(), key=itemgetter(1)))
            elif label != NONE and spellings[label].startswith(" "):
                boundaries.add(previous)
                spans = {Span(previous, spellings[label][1:], frame, frame): 0.0}
            elif label != NONE:
                spans, shorter = {}, spans
                for (source, word, first, _), behind in shorter.items():
                    span = Span(source, word + spellings[label], first if word else frame, frame)
                    spans[span] = max(behind, spans.get(span, -inf))
            unfinished.append(spans)
        end = len(links)
        unfinished.append(unfinished[-1])
        nodes = sorted(boundaries - {ORIGIN} | {end})
        return cls(
            [WordEdge(span, node, behind) for node in nodes for span, behind in unfinished[node].items()], end, score
        )

    @cached_property
    def best(self) -> list[Span]:
        into: dict[int, Span] = {}
        for edge in self.edges:
            if edge.score == 0:
                into.setdefault(edge.target, edge.span)
        path = [into[self.end]]
        while path[-1].source != ORIGIN:
            path.append(into[path[-1].source])
        return [span for span in reversed(path) if span.word]

    def posteriors(self, scale: float) -> list[float]:
        """Return each edge's share of all paths, with scores multiplied by `scale`."""
        forward, backward = defaultdict(float, {ORIGIN: 1.0}), defaultdict(float, {self.end: 1.0})
        for span, target, score in self.edges:
            forward[target] += forward[span.source] * exp(scale * score)
        for span, target, score in reversed(self.edges):
            backward[span.source] += backward[target] * exp(scale * score)
        return [
            forward[span.source] * exp(scale * score) * backward[target] / forward[self.end]
            for span, target, score in self.edges
        ]

    def confidences(self, scale: float) -> list[float]:
        """Return, for each word of the best path, the share of paths that have it at about that time."""
        by_word = defaultdict(list)
        for edge, posterior in zip(self.edges, self.posteriors(scale), strict=True):
            by_word[edge.span.word].append((edge.span, posterior))

        def share(best: Span) -> float:
            first, last = best.first_frame - SLACK_FRAMES, best.last_frame + SLACK_FRAMES
            return sum(p for span, p in by_word[best.word] if span.first_frame <= last and span.last_frame >= first)

        return [min(1.0, share(span)) for span in self.best]

    def sentences(self, count: int) -> list[tuple[list[Span], float]]:
        """Return the best `count` different word sequences with their scores, best first."""
        paths: dict[int, dict[str, tuple[float, list[Span]]]] = defaultdict(dict, {ORIGIN: {"": (self.score, [])}})

        def leaders(node: int) -> list[tuple[str, tuple[float, list[Span]]]]:
            return nlargest(count, paths[node].items(), key=lambda item: item[1][0])

        for span, target, score in self.edges:
            for text, (total, spans) in leaders(span.source):
                longer = f"{text} {span.word}".rstrip()
                if total + score > paths[target].get(longer, (-inf,))[0]:
                    paths[target][longer] = total + score, [*spans, span] if span.word else spans
        return [(spans, total) for _, (total, spans) in leaders(self.end)]
