"""One utterance's search, over scores whose newest frames may still change."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from streamasr.search import kernel
from streamasr.search.graph import NONE, Graph
from streamasr.search.language import Language
from streamasr.search.lattice import Lattice
from streamasr.search.pruning import Pruning
from streamasr.search.traceback import new_links, reachable
from streamasr.units import Floats

CAPACITY = 2048
VOLATILE = 12
"""Mostly, only so many of the newest frames change. A second checkpoint before them saves replaying the rest."""


class Checkpoint(NamedTuple):
    """The tokens, and the number of links, after the settled frames and then these `scores`."""

    scores: Floats
    tokens: np.ndarray
    links: int


def new_frontier(capacity: int, links: np.ndarray) -> kernel.Frontier:
    """Return room for `capacity` tokens, and for several times as many links after a copy of `links`."""
    room = new_links(links.size + 8 * capacity)
    room[: links.size] = links
    tally = np.array([(0, links.size, -np.inf, False)], kernel.TALLY)
    return kernel.Frontier(np.empty(capacity, kernel.TOKEN), np.full(2 * capacity, NONE, np.int32), room, tally)


class Viterbi:
    """Keeps the tokens at the last settled frame, and replays the frames after it on each call.

    `pruning` may be changed between calls.
    """

    def __init__(self, graph: Graph, language: Language, spellings: Sequence[str], pruning: Pruning) -> None:
        self.pruning = pruning
        self.settled_frames = 0
        self._graph, self._language, self._spellings = graph, language, spellings
        self._frontier = new_frontier(CAPACITY, new_links(1))
        self._tokens, self._live_links = self._run(kernel.begin), 0
        self._settled = self._likely = Checkpoint(np.zeros((0, 0), np.float32), self._tokens, self.links)

    @property
    def active(self) -> int:
        return self._tokens.size

    @property
    def links(self) -> int:
        return int(self._frontier.tally["links"][0])

    def advance(self, scores: Floats, settled: int) -> None:
        """scores: (frames, units), all those after the settled ones. The first `settled` are now settled too."""
        if settled:
            self._settled = self._resume(self._settled, scores[:settled])
            self.settled_frames += settled
            if self.links > 2 * self._live_links:
                self._reclaim()
            self._settled = self._likely = Checkpoint(scores[:0], self._settled.tokens, self.links)
        scores, seen = scores[settled:], self._likely.scores
        if not np.array_equal(scores[: len(seen)], seen):
            self._likely = self._settled
        self._likely = self._resume(self._likely, scores[: max(len(self._likely.scores), len(scores) - VOLATILE)])
        self._tokens = self._resume(self._likely, scores).tokens

    def _resume(self, checkpoint: Checkpoint, scores: Floats) -> Checkpoint:
        self._frontier.tally["links"], done = checkpoint.links, len(checkpoint.scores)
        tokens = self._run(kernel.advance, checkpoint.tokens, scores[done:], self.settled_frames + done)
        return Checkpoint(scores, tokens, self.links)

    def leading(self) -> Lattice | None:
        """Return the paths to the best token so far, or None if every path has died."""
        return self._lattice(self._tokens)

    def ended(self) -> Lattice | None:
        """Return the paths that could end the utterance here, or None if none could."""
        return self._lattice(self._run(kernel.end, self._tokens))

    def _lattice(self, tokens: np.ndarray) -> Lattice | None:
        if not tokens.size:
            return None
        beam = self.pruning.lattice_beam
        links, _ = reachable(self._frontier.links[: self.links], tokens["link"][:1].copy(), beam)
        return Lattice.from_links(links, self._spellings, float(tokens["score"][0]), beam)

    def _reclaim(self) -> None:
        links, beam = self._frontier.links, self.pruning.lattice_beam
        live, self._settled.tokens["link"] = reachable(links[: self.links], self._settled.tokens["link"].copy(), beam)
        links[: live.size] = live
        self._frontier.tally["links"] = self._live_links = live.size

    def _run(self, step: Callable[..., np.ndarray], *arguments: Any) -> np.ndarray:
        """Run a step of the kernel, again with more room for as long as it runs out."""
        before = self.links
        while True:
            tokens = step(self._frontier, self._graph, self._language, self.pruning, *arguments)
            if not self._frontier.tally["full"][0]:
                return tokens
            self._frontier = new_frontier(2 * self._frontier.tokens.size, self._frontier.links[:before])
