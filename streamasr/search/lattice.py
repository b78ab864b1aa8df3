"""Word lattices: the best path, its words' posteriors, and the next best sentences."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from heapq import nlargest
from itertools import count, pairwise
from math import exp, inf
from operator import itemgetter
from typing import NamedTuple, Self

import numpy as np

from streamasr.search.graph import NONE
from streamasr.search.language import BREAK
from streamasr.search.traceback import ORIGIN

POSTERIOR_SCALE = 0.8
MAX_SPELLINGS = 16
"""How many ways of writing an unfinished word are followed through one link."""
MARKS = re.compile(r"[^\w']+")
SLACK_FRAMES = 1
"""Edges this close in time are taken for the same spoken word."""


class Span(NamedTuple):
    """A word from the frame of its first label to that of its last. The word may be empty.

    written: with its capitals and marks, from a model that writes them. A mark may come long after its word, at
    `mark_frame`.
    """

    source: int
    word: str
    first_frame: int
    last_frame: int
    written: str = ""
    mark_frame: int = 0

    @property
    def end_frame(self) -> int:
        return max(self.last_frame, self.mark_frame)


class WordEdge(NamedTuple):
    """`score` is relative to the best path into `target`, so it is never positive."""

    span: Span
    target: int
    score: float


Sentence = tuple[list[Span], float]
"""Words, and the score of the best path that has them."""


def extended(spans: dict[Span, float], letters: str, frame: int) -> dict[Span, float]:
    longer: dict[Span, float] = {}
    is_mark = MARKS.fullmatch(letters)
    for span, behind in spans.items():
        if is_mark and span.word:
            span = span._replace(word=span.word + letters, mark_frame=frame)
        else:
            first = frame if span.first_frame == NONE and letters else span.first_frame
            span = Span(span.source, span.word + letters, first, frame)
        longer[span] = max(behind, longer.get(span, -inf))
    return longer


@dataclass(frozen=True)
class Lattice:
    """Edges in order of their target, from node ORIGIN to node `end`. `score` is the best path's.

    A model that can tell says how badly its words fit, as `mismatch`, and whether they are `certain`.
    """

    edges: list[WordEdge]
    end: int
    score: float
    mismatch: float = 0.0
    certain: bool | None = None

    @classmethod
    def from_links(cls, links: np.ndarray, spellings: Sequence[str], score: float, beam: float) -> Self:
        """Gather labels into words. The last link ends the paths, and a word's first label ends the word before."""
        unfinished: list[dict[Span, float]] = [{Span(ORIGIN, "", NONE, 0): 0.0}]
        finished: dict[int, dict[Span, float]] = {}
        for previous, rival, label, frame, deficit, _ in links[1:].tolist():
            spans, spelling = unfinished[previous], spellings[label] if label != NONE else ""
            if rival != NONE:
                spans = dict(spans)
                for span, behind in unfinished[rival].items():
                    if behind - deficit > max(-beam, spans.get(span, -inf)):
                        spans[span] = behind - deficit
                if len(spans) > MAX_SPELLINGS:
                    spans = dict(nlargest(MAX_SPELLINGS, spans.items(), key=itemgetter(1)))
            elif spelling == BREAK:
                finished[len(unfinished)] = extended(spans, "", frame - 1)
                spans = {Span(len(unfinished), "", frame, frame): 0.0}
            elif spelling.startswith(" "):
                finished[previous] = spans
                spans = {Span(previous, spelling[1:], frame if spelling[1:] else NONE, frame): 0.0}
            elif label != NONE:
                spans = extended(spans, spelling, frame)
            unfinished.append(spans)
        finished[len(links)] = unfinished[-1]
        nodes = sorted(finished.keys() - {ORIGIN})
        edges = [WordEdge(span, node, behind) for node in nodes for span, behind in finished[node].items()]
        return cls(edges, len(links), score)

    @classmethod
    def from_sentences(cls, sentences: Sequence[Sentence]) -> Self:
        """Return the lattice with a path of its own for each sentence."""
        best, nodes = max(score for _, score in sentences), count(ORIGIN + 1)
        edges, tips = [], []
        for spans, score in sentences:
            node = ORIGIN
            for span in spans:
                edges.append(WordEdge(span._replace(source=node), node := next(nodes), 0.0))
            tips.append((node, score - best))
        end = next(nodes)
        return cls(edges + [WordEdge(Span(node, "", 0, 0), end, behind) for node, behind in tips], end, best)

    def as_spoken(self, tidy: Callable[[str], str]) -> Self:
        """Return the lattice with its words in lower case and without marks, so that variants of one word agree.
        tidy: gives a word's written form."""

        def spoken(span: Span) -> Span:
            written = tidy(span.word)
            return span._replace(word=MARKS.sub("", written).strip("'").lower(), written=written)

        return replace(self, edges=[edge._replace(span=spoken(edge.span)) for edge in self.edges])

    def rescored(self, change: Callable[[WordEdge], float]) -> Self:
        """Return the lattice with each edge's `change` added to the paths through it."""
        best, totals = defaultdict(lambda: -inf, {ORIGIN: 0.0}), []
        for edge in self.edges:
            totals.append(best[edge.span.source] + edge.score + change(edge))
            best[edge.target] = max(best[edge.target], totals[-1])
        edges = [edge._replace(score=total - best[edge.target]) for edge, total in zip(self.edges, totals, strict=True)]
        return replace(self, edges=edges, score=self.score + best[self.end])

    @cached_property
    def best(self) -> list[Span]:
        into: dict[int, Span] = {}
        for edge in self.edges:
            if edge.score == 0:
                into.setdefault(edge.target, edge.span)
        path = [into[self.end]]
        while path[-1].source != ORIGIN:
            path.append(into[path[-1].source])
        words: list[Span] = []
        for span in reversed(path):
            if span.word:
                words.append(span)
            elif span.written and words:  # A mark that stands alone, as in French.
                words[-1] = words[-1]._replace(written=f"{words[-1].written} {span.written}", mark_frame=span.end_frame)
        return words

    def breaks(self, frame: int, margin: int) -> list[int]:
        """Return the frames at which the best path can be parted: before its words, between each two, and at
        `frame` if that is `margin` clear of them all."""
        clear = not any(span.first_frame - margin < frame <= span.end_frame + margin for span in self.best)
        between = [(a.end_frame + b.first_frame + 1) // 2 for a, b in pairwise(self.best)]
        return [*between, *[frame] * clear, *(max(0, span.first_frame - margin) for span in self.best[:1])]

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

    def sentences(self, most: int) -> list[Sentence]:
        """Return the best `most` different word sequences with their scores, best first."""
        paths: dict[int, dict[str, tuple[float, list[Span]]]] = defaultdict(dict, {ORIGIN: {"": (self.score, [])}})

        def leaders(node: int) -> list[tuple[str, tuple[float, list[Span]]]]:
            return nlargest(most, paths[node].items(), key=lambda item: item[1][0])

        for span, target, score in self.edges:
            for text, (total, spans) in leaders(span.source):
                longer = f"{text} {span.word}".rstrip()
                if total + score > paths[target].get(longer, (-inf,))[0]:
                    paths[target][longer] = total + score, [*spans, span] if span.word else spans
        return [(spans, total) for _, (total, spans) in leaders(self.end)]
