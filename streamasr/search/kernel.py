"""Frame-synchronous Viterbi token passing.

A path's score is the sum of its units' scores, its arcs' weights and its labels' language scores. Tokens
merge when they agree on the graph state and the language context: the better one goes on.
"""

from typing import NamedTuple

import numpy as np

from streamasr.search.compiled import compiled, inner
from streamasr.search.graph import NONE, Graph
from streamasr.search.language import Context, Language, spell
from streamasr.search.pruning import Pruning, pruning_cutoff
from streamasr.units import Floats, Ints

TOKEN = np.dtype(
    [
        ("score", "f8"),
        ("state", "i4"),
        ("node", "i4"),
        ("history", "i4"),
        ("match", "i4"),
        ("link", "i4"),
        ("slot", "i4"),
    ]
)
TALLY = np.dtype([("tokens", "i8"), ("links", "i8"), ("cutoff", "f8"), ("full", "?")], align=True)


class Frontier(NamedTuple):
    """The next frame's tokens. `slots` is a hash table over them, twice their capacity and a power of two.

    tally: (1,) how much of `tokens` and `links` is in use, the lowest score still worth offering, and
    whether either array ran out. The kernel never grows them: the caller does, and runs the frame again.
    """

    tokens: np.ndarray
    slots: Ints
    links: np.ndarray
    tally: np.ndarray


@inner
def add_link(frontier: Frontier, previous: int, rival: int, label: int, frame: int, deficit: float) -> int:
    tally = frontier.tally[0]
    link = frontier.links[tally.links]
    link.previous, link.rival, link.label, link.frame, link.deficit = previous, rival, label, frame, deficit
    tally.links += 1
    return tally.links - 1


@inner
def claim(frontier: Frontier, state: int, context: Context) -> int:
    """Return the index of the token for this state and context. A new one scores minus infinity."""
    node, history, match = context
    mask = frontier.slots.size - 1
    slot = (state * 0x9E3779B1 + node * 0x85EBCA77 + history * 0x42B2AE3D + match * 0x27D4EB2F) >> 11 & mask
    while frontier.slots[slot] != NONE:
        token = frontier.tokens[frontier.slots[slot]]
        if token.state == state and token.node == node and token.history == history and token.match == match:
            return frontier.slots[slot]
        slot = (slot + 1) & mask
    tally = frontier.tally[0]
    token = frontier.tokens[tally.tokens]
    token.score, token.state, token.slot = -np.inf, state, slot
    token.node, token.history, token.match = context
    frontier.slots[slot] = tally.tokens
    tally.tokens += 1
    return tally.tokens - 1


@inner
def offer(
    frontier: Frontier, pruning: Pruning, key: tuple[int, Context], score: float, path: tuple[int, int, int]
) -> None:
    """Let a path compete for the token at `key`. path: its last link, the label it now writes, the frame."""
    tally = frontier.tally[0]
    tally.full |= tally.tokens == frontier.tokens.size or tally.links + 2 > frontier.links.size
    if tally.full or score < tally.cutoff or score == -np.inf:
        return
    token = frontier.tokens[claim(frontier, *key)]
    lead = score - token.score
    if lead <= -pruning.lattice_beam:
        return
    link, label, frame = path
    if label != NONE:
        link = add_link(frontier, link, NONE, label, frame, 0.0)
    if abs(lead) < pruning.lattice_beam and link != token.link:
        winner, rival = (link, token.link) if lead > 0 else (token.link, link)
        link = add_link(frontier, winner, rival, NONE, frame, abs(lead))
    token.score, token.link = max(score, token.score), link
    tally.cutoff = max(tally.cutoff, score - pruning.beam)


@inner
def cross(
    frontier: Frontier, language: Language, pruning: Pruning, token: np.void, arc: np.void, score: float, frame: int
) -> None:
    """Pass a token along an arc, on which it reaches `score` before the language has its say."""
    context = token["node"], token["history"], token["match"]
    label = NONE if arc["target"] == token["state"] else arc["label"]
    if label != NONE:
        weight, context = spell(language, context, label)
        score += weight
    offer(frontier, pruning, (arc["target"], context), score, (token["link"], label, frame))


@compiled
def emit(
    frontier: Frontier,
    graph: Graph,
    language: Language,
    pruning: Pruning,
    tokens: np.ndarray,
    units: Floats,
    frame: int,
) -> None:
    """Pass `tokens`, best first, along the arcs that take this frame. units: (units,) its scores."""
    tally, arcs = frontier.tally[0], graph.arcs
    viable, count, listed = np.empty(0, np.int32), 0, (NONE, NONE)
    recount_at = 2 * pruning.max_active
    for token in tokens:
        state = graph.states[token.state]
        if listed != (state.first, state.last):
            # CTC's states all share a thousand arcs. Those that the best token cannot afford, none can.
            listed, count = (state.first, state.last), 0
            if viable.size < state.last - state.first:
                viable = np.empty(state.last - state.first, np.int32)
            top = -np.inf
            for index in range(state.first, state.last):
                top = max(top, arcs[index].weight + units[arcs[index].unit])
            for index in range(state.first, state.last):
                if arcs[index].weight + units[arcs[index].unit] >= top - pruning.beam:
                    viable[count] = index
                    count += 1
        for index in range(count):
            arc = arcs[viable[index]]
            score = token.score + arc.weight + units[arc.unit]
            if score >= tally.cutoff:
                cross(frontier, language, pruning, token, arc, score, frame)
        if tally.tokens > recount_at:
            recount_at = tally.tokens + pruning.max_active
            tally.cutoff = max(tally.cutoff, pruning_cutoff(frontier.tokens[: tally.tokens], pruning))


@inner
def close(frontier: Frontier, graph: Graph, language: Language, pruning: Pruning, frame: int) -> None:
    """Follow null arcs, shallowest states first, so that each token is complete before it moves on."""
    tally = frontier.tally[0]
    for depth in range(graph.depths):
        for token in frontier.tokens[: tally.tokens]:
            state = graph.states[token.state]
            if state.depth == depth and token.score >= tally.cutoff:
                for index in range(state.first_null, state.last_null):
                    arc = graph.arcs[index]
                    cross(frontier, language, pruning, token, arc, token.score + arc.weight, frame)


@compiled
def harvest(frontier: Frontier, pruning: Pruning) -> np.ndarray:
    """Return the surviving tokens with the best first, and leave the frontier empty."""
    tally = frontier.tally[0]
    tokens = frontier.tokens[: tally.tokens]
    cutoff = pruning_cutoff(tokens, pruning)
    survivors, count = np.empty_like(tokens), 0
    for token in tokens:
        frontier.slots[token.slot] = NONE
        if token.score >= cutoff:
            survivors[count] = token
            if token.score > survivors[0].score:
                survivors[count] = survivors[0]
                survivors[0] = token
            count += 1
    tally.tokens, tally.cutoff = 0, -np.inf
    return survivors[:count]


@compiled
def begin(frontier: Frontier, graph: Graph, language: Language, pruning: Pruning) -> np.ndarray:
    """Return the tokens before the first frame."""
    token = frontier.tokens[claim(frontier, 0, (0, 0, 0))]
    token.score, token.link = 0.0, 0
    close(frontier, graph, language, pruning, 0)
    return harvest(frontier, pruning)


@compiled
def advance(
    frontier: Frontier,
    graph: Graph,
    language: Language,
    pruning: Pruning,
    tokens: np.ndarray,
    scores: Floats,
    first: int,
) -> np.ndarray:
    """Return the tokens after `scores`, which are (frames, units) from frame `first` on."""
    for offset in range(len(scores)):
        emit(frontier, graph, language, pruning, tokens, scores[offset], first + offset)
        close(frontier, graph, language, pruning, first + offset + 1)
        tokens = harvest(frontier, pruning)
    return tokens


@compiled
def end(frontier: Frontier, graph: Graph, language: Language, pruning: Pruning, tokens: np.ndarray) -> np.ndarray:
    """Merge the tokens that may end an utterance into one. With no such token, the result is empty."""
    for token in tokens:
        context = token.node, token.history, token.match
        score = token.score + graph.states[token.state].final + spell(language, context, language.starts.size - 2)[0]
        offer(frontier, pruning, (0, (0, 0, 0)), score, (token.link, NONE, 0))
    return harvest(frontier, pruning)
