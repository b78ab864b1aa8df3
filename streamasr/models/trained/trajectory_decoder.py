"""The Decoder of the continuous-state HMM."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from streamasr.models.trained.tracks import HYPOTHESIS, Segments, step
from streamasr.search.lattice import Lattice
from streamasr.search.pruning import Pruning
from streamasr.search.space import Decoder, Space
from streamasr.search.traceback import new_links, reachable
from streamasr.search.viterbi import Checkpoint, replay
from streamasr.units import Floats


class Paths(NamedTuple):
    hypotheses: np.ndarray
    beliefs: np.ndarray
    links: np.ndarray
    frames: int


class TrajectoryDecoder:
    """It takes (frames, features). endings: (segments,) the log weight of an utterance's ending in each."""

    def __init__(self, model: Segments, endings: np.ndarray, space: Space, pruning: Pruning) -> None:
        self.pruning, self.settled_frames = pruning, 0
        self._model, self._endings, self._spellings = model, endings, space.spellings
        start = np.array([(0.0, len(model.priors), 0, 0)], HYPOTHESIS)
        self._paths = Paths(start, model.priors[:1], new_links(1), 0)
        self._settled = self._likely = Checkpoint(self._paths)

    @property
    def active(self) -> int:
        return self._paths.hypotheses.size

    def follow_on(self, earlier: Decoder) -> None:
        """Each utterance stands alone."""

    def advance(self, frames: Floats, settled: int) -> None:
        if settled:
            self._settled = self._likely = Checkpoint(self._after(self._settled.state, frames[:settled]))
        self._likely, self._paths = replay(self._after, self._settled, self._likely, frames[settled:])
        self.settled_frames += settled

    def _after(self, paths: Paths, frames: Floats) -> Paths:
        if not len(frames):
            return paths
        hypotheses, beliefs, links, count = paths.hypotheses.copy(), paths.beliefs, [paths.links], paths.links.size
        for number, frame in enumerate(frames, paths.frames):
            hypotheses, beliefs, more = step(self._model, self.pruning, (hypotheses, beliefs), frame, (number, count))
            links.append(more)
            count += more.size
        live, hypotheses["link"] = reachable(np.concatenate(links), hypotheses["link"].copy(), 0.0)
        return Paths(hypotheses, beliefs, live, paths.frames + len(frames))

    def leading(self, rivals: bool = True) -> Lattice | None:
        return self._best(self._paths.hypotheses["score"])

    def ended(self) -> Lattice | None:
        found = self._paths.hypotheses
        if not self._paths.frames:
            return None
        return self._best(
            found["score"] + self._model.leave[found["segment"], found["age"]] + self._endings[found["segment"]]
        )

    def _best(self, scores: np.ndarray) -> Lattice | None:
        if not (scores > -np.inf).any():
            return None
        links, _ = reachable(self._paths.links, self._paths.hypotheses["link"][[scores.argmax()]], 0.0)
        lattice = Lattice.from_links(links, self._spellings, float(scores.max()), 0.0)
        ends = [span.first_frame for span, *_ in lattice.edges[1:]] + [self._paths.frames]
        edges = [
            edge._replace(span=edge.span._replace(last_frame=max(edge.span.last_frame, end - 1)))
            for edge, end in zip(lattice.edges, ends, strict=True)
        ]
        return replace(lattice, edges=edges)
