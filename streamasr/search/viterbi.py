"""The Viterbi decoder: one utterance's search, over scores whose newest frames may still change."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from streamasr.search import kernel
from streamasr.search.frontier import new_frontier
from streamasr.search.lattice import Lattice
from streamasr.search.pruning import Pruning
from streamasr.search.space import Space
from streamasr.search.traceback import new_links, reachable
from streamasr.units import Floats

CAPACITY = 16_384
"""The most room for tokens that a search starts with. It grows as needed."""
VOLATILE = 12
"""Mostly, only so many of the newest frames change. A second checkpoint before them saves replaying the rest."""
BATCH = 128
"""Dead links are reclaimed after at most so many settled frames."""


class Checkpoint[S](NamedTuple):
    """A search's state after the settled frames, and then the `unsettled` ones."""

    state: S
    unsettled: Floats = np.zeros((0, 0), np.float32)


def replay[S](
    after: Callable[[S, Floats], S], settled: Checkpoint[S], likely: Checkpoint[S], unsettled: Floats
) -> tuple[Checkpoint[S], S]:
    """Return the next `likely` checkpoint, and the state after all `unsettled` frames. Those mostly come again
    unchanged, and then the search goes on from `likely`."""
    state, seen = likely if np.array_equal(unsettled[: len(likely.unsettled)], likely.unsettled) else settled
    steady = unsettled[: max(len(seen), len(unsettled) - VOLATILE)]
    state = after(state, steady[len(seen) :])
    return Checkpoint(state, steady), after(state, unsettled[len(steady) :])


class Progress(NamedTuple):
    """The tokens, and the number of links, after so many frames."""

    tokens: np.ndarray
    links: int
    frames: int


class Viterbi:
    """A Decoder over (frames, units) scores. It keeps the tokens at the last settled frame, and replays the rest."""

    def __init__(self, space: Space, pruning: Pruning) -> None:
        self.pruning = pruning
        self.settled_frames = 0
        self._space = space
        self._frontier = new_frontier(min(CAPACITY, 4 << pruning.max_active.bit_length()), new_links(1))
        self.tokens, self._live_links = self._run(kernel.begin), 0
        self._settled = self._likely = Checkpoint(Progress(self.tokens, self.links, 0))

    @property
    def active(self) -> int:
        return self.tokens.size

    @property
    def links(self) -> int:
        return int(self._frontier.tally["links"][0])

    def advance(self, frames: Floats, settled: int) -> None:
        for at in range(0, settled, BATCH):
            self._settle(frames[at : min(settled, at + BATCH)])
        self._likely, progress = replay(self._after, self._settled, self._likely, frames[settled:])
        self.tokens = progress.tokens

    def _settle(self, scores: Floats) -> None:
        tokens = self._after(self._settled.state, scores).tokens
        self.settled_frames += len(scores)
        if self.links > 2 * self._live_links:
            links = self._frontier.links
            live, tokens["link"] = reachable(links[: self.links], tokens["link"].copy(), self.pruning.lattice_beam)
            links[: live.size] = live
            self._frontier.tally["links"] = self._live_links = live.size
        self._settled = self._likely = Checkpoint(Progress(tokens, self.links, self.settled_frames))

    def _after(self, start: Progress, scores: Floats) -> Progress:
        self._frontier.tally["links"], tokens, done = start.links, start.tokens, 0
        while done < len(scores):
            tokens, more = self._advance(tokens, scores[done:], start.frames + done)
            done += more
            if done < len(scores):
                self._grow(self.links)
        return Progress(tokens, self.links, start.frames + done)

    def _advance(self, tokens: np.ndarray, frames: Floats, first: int) -> tuple[np.ndarray, int]:
        graph, language = self._space.graph, self._space.language
        return kernel.advance(self._frontier, graph, language, self.pruning, tokens, frames, first)

    def leading(self, rivals: bool = True) -> Lattice | None:
        return self._lattice(self.tokens, self.pruning.lattice_beam * rivals)

    def ended(self) -> Lattice | None:
        return self._lattice(self._run(kernel.end, self.tokens), self.pruning.lattice_beam)

    def _lattice(self, tokens: np.ndarray, beam: float) -> Lattice | None:
        if not tokens.size:
            return None
        links, _ = reachable(self._frontier.links[: self.links], tokens["link"][:1].copy(), beam)
        return Lattice.from_links(links, self._space.spellings, float(tokens["score"][0]), beam)

    def _run(self, step: Callable[..., np.ndarray], *arguments: Any) -> np.ndarray:
        """Run a step of the kernel, again with more room for as long as it runs out."""
        before = self.links
        while True:
            tokens = step(self._frontier, self._space.graph, self._space.language, self.pruning, *arguments)
            if not self._frontier.tally["full"][0]:
                return tokens
            self._grow(before)

    def _grow(self, links: int) -> None:
        frontier = self._frontier
        crowded = frontier.links.size - links >= 4 * frontier.tokens.size
        self._frontier = new_frontier(frontier.tokens.size * (2 if crowded else 1), frontier.links[:links])
