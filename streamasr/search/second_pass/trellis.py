"""What a forward pass leaves for a second one: the states that it reached, cut down to where labels are written.

Here paths meet whenever they are in the same state at the same frame, whatever their words, so a second pass
can put together sentences that the first never held.
"""

from typing import NamedTuple

import numpy as np

from streamasr.search.compiled import compiled, inner
from streamasr.search.graph import NONE, Graph
from streamasr.search.language import Language, spell
from streamasr.search.pruning import Pruning
from streamasr.search.space import Space
from streamasr.search.viterbi import Viterbi
from streamasr.units import Floats

FINISH = 0
Point = tuple[int, float, float, float, int]
"""A state at a frame: that frame, the best scores before and after it, the least that their sum had to be
for it to be kept, and where its moves end."""
Move = tuple[int, int, float, float]
"""The point that it leads to, its label, its acoustic score, and its ceiling."""


class Step(NamedTuple):
    """The best way from one label to the next. `ceiling` is the most that the language gave that label here,
    after any history. `frame` is where it is written."""

    target: int
    label: int
    acoustic: float
    ceiling: float
    frame: int


class Trellis(NamedTuple):
    """Steps lead to lower nodes, and the language's last label to FINISH. No path from a node scores more
    than its `future`."""

    steps: dict[int, list[Step]]
    future: list[float]
    start: int


@inner
def ceiling(language: Language, tokens: np.ndarray, label: int) -> float:
    best = -np.inf
    for token in tokens:
        best = max(best, spell(language, (token.node, token.history, token.match, token.recent), label)[0])
    return best


@compiled
def backward(
    graph: Graph, language: Language, tokens: np.ndarray, bounds: np.ndarray, scores: Floats, beam: float
) -> tuple[list[Point], list[Move]]:
    """Run Viterbi backwards over tokens[bounds[t]:bounds[t + 1]], those before each frame t, which come deepest
    first and by state. A point is kept if the sum of its two scores is within `beam` of its frame's best."""
    points, moves = [(len(scores), 0.0, 0.0, -np.inf, 0)], [(0, 0, 0.0, 0.0)][:0]
    point_of = np.full((2, graph.states.size), NONE)
    for frame in range(len(scores), -1, -1):
        here, later, first_point = point_of[frame % 2], point_of[1 - frame % 2], len(points)
        for token in tokens[bounds[min(frame + 2, len(bounds) - 1)] : bounds[min(frame + 3, len(bounds) - 1)]]:
            here[token.state] = NONE
        low, best = bounds[frame], -np.inf
        while low < bounds[frame + 1]:
            number, high, past, future = tokens[low].state, low, -np.inf, -np.inf
            while high < bounds[frame + 1] and tokens[high].state == number:
                past, high = max(past, tokens[high].score - tokens[high].ahead), high + 1
            state, first_move = graph.states[number], len(moves)
            if frame == len(scores) and state.final > -np.inf:
                last = language.starts.size - 2
                moves.append((FINISH, last, float(state.final), ceiling(language, tokens[low:high], last)))
            for index in range(state.first if frame < len(scores) else state.last, state.last_null):
                arc = graph.arcs[index]
                target = (later if index < state.last else here)[arc.target]
                if target != NONE and points[target][1] + points[target][2] >= points[target][3]:
                    label = NONE if arc.target == number else arc.label
                    heard = float(arc.weight) + (scores[frame, arc.unit] if index < state.last else 0)
                    moves.append(
                        (target, label, heard, 0.0 if label == NONE else ceiling(language, tokens[low:high], label))
                    )
            for target, _, heard, most in moves[first_move:]:
                future = max(future, heard + most + points[target][2])
            if len(moves) > first_move:
                here[number], best = len(points), max(best, past + future)
                points.append((frame, past, future, -np.inf, len(moves)))
            low = high
        for index in range(first_point, len(points)):
            _, past, future, _, last_move = points[index]
            points[index] = frame, past, future, best - beam, last_move
    return points, moves


@compiled
def collapse(points: list[Point], moves: list[Move]) -> list[tuple[int, int, int, float, float, int]]:
    """Return the steps from the last point, where paths start, and from wherever a step ends, each after its source."""
    steps = [(0, 0, 0, 0.0, 0.0, 0)][:0]
    wanted, reached = np.zeros(len(points), np.bool_), np.full(len(points), -np.inf)
    wanted[-1] = True
    for source in range(len(points) - 1, FINISH, -1):
        if not wanted[source]:
            continue
        at, lowest, reached[source] = source, source, 0.0
        while at >= lowest:
            so_far, reached[at] = reached[at], -np.inf
            if so_far > -np.inf and points[source][1] + so_far + points[at][2] >= points[at][3]:
                for index in range(points[at - 1][4], points[at][4]):
                    target, label, heard, most = moves[index]
                    if label == NONE:
                        reached[target], lowest = max(reached[target], so_far + heard), min(lowest, target)
                    elif points[source][1] + so_far + heard + most + points[target][2] >= points[at][3]:
                        wanted[target] = True
                        steps.append((source, target, label, so_far + heard, most, points[at][0]))
            at -= 1
    return steps


def forward(space: Space, scores: Floats, pruning: Pruning) -> tuple[np.ndarray, np.ndarray]:
    """Return the tokens before each frame and after the last, and their bounds, as `backward` takes them."""
    search, frames = Viterbi(space, pruning._replace(lattice_beam=0.0)), []
    for frame in range(len(scores) + 1):
        states = search.tokens["state"]
        frames.append(search.tokens[np.argsort(states - (space.graph.states["depth"][states].astype(int) << 32))])
        search.advance(scores[frame : frame + 1], int(frame < len(scores)))
    return np.concatenate(frames), np.cumsum([0, *map(len, frames)])


@compiled
def sweep(
    graph: Graph, language: Language, tokens: np.ndarray, bounds: np.ndarray, scores: Floats, beam: float
) -> tuple[list[tuple[int, int, int, float, float, int]], list[float]]:
    points, moves = backward(graph, language, tokens, bounds, scores, beam)
    return collapse(points, moves), [point[2] for point in points]


def build_trellis(space: Space, scores: Floats, pruning: Pruning) -> Trellis:
    """Keep what lies within the lattice beam of the best path."""
    rows, future = sweep(space.graph, space.language, *forward(space, scores, pruning), scores, pruning.lattice_beam)
    steps: dict[int, list[Step]] = {}
    for row in rows:
        steps.setdefault(row[0], []).append(Step(*row[1:]))
    return Trellis(steps, future, len(future) - 1 if steps else NONE)
