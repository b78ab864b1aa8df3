"""The next frame's tokens, and how paths compete for them.

Tokens merge when they agree on the graph state and the language context: the better one goes on.
"""

from typing import NamedTuple

import numpy as np

from streamasr.search.compiled import compiled, inlined
from streamasr.search.graph import BOUNDARY, NONE, Graph
from streamasr.search.language import Context
from streamasr.search.pruning import EVERY_PATH, OTHER_WORDS, Pruning, pruning_cutoffs
from streamasr.search.traceback import new_links
from streamasr.units import Ints

CONTEXT = [("node", "i4"), ("history", "i4"), ("match", "i4"), ("recent", "i4")]
TOKEN = np.dtype([("score", "f8"), ("state", "i4"), *CONTEXT, ("link", "i4"), ("slot", "i4"), ("ahead", "f4")])
"""`ahead` is the part of the score that is the language's look-ahead."""
TALLY = np.dtype([("tokens", "i8"), ("links", "i8"), ("cutoff", "f8"), ("beam", "f8"), ("full", "?")], align=True)
MEMO = np.dtype([("history", "i4"), ("question", "i4"), ("next", "i4"), ("paid", "f4"), ("ahead", "f4")])


class Frontier(NamedTuple):
    """`slots` is a hash table over the tokens, four times their capacity and a power of two.

    tally: (1,) how much of `tokens` and `links` is in use, the lowest score still worth offering and the beam
    that sets it, and whether either array ran out. The kernel never grows them: the caller does, and runs the
    frame again. memo: the n-gram model's recent answers, a power of two of them.
    """

    tokens: np.ndarray
    slots: Ints
    links: np.ndarray
    tally: np.ndarray
    memo: np.ndarray


def new_frontier(capacity: int, links: np.ndarray) -> Frontier:
    """Return room for `capacity` tokens, and for several times as many links after a copy of `links`."""
    room = new_links(2 * links.size + 8 * capacity)
    room[: links.size] = links
    tally, memo = np.array([(0, links.size, -np.inf, np.inf, False)], TALLY), np.zeros(4 * capacity, MEMO)
    memo["question"] = NONE
    return Frontier(np.empty(capacity, TOKEN), np.full(4 * capacity, NONE, np.int32), room, tally, memo)


@inlined
def add_link(frontier: Frontier, previous: int, rival: int, label: int, frame: int, deficit: float) -> int:
    tally = frontier.tally[0]
    link, words = frontier.links[tally.links], frontier.links[previous].words
    link.previous, link.rival, link.label, link.frame, link.deficit = previous, rival, label, frame, deficit
    link.words = words if label == NONE else (words * 1_000_003 + label + 1) & 0x7FFFFFFF
    tally.links += 1
    return tally.links - 1


@inlined
def claim(frontier: Frontier, state: int, context: Context) -> int:
    """Return the index of the token for this state and context. A new one scores minus infinity."""
    node, history, match, recent = context
    mask = frontier.slots.size - 1
    slot = (state * 0x9E3779B1 + history * 0x42B2AE3D + (node + recent) * 0x85EBCA77 + match * 0x27D4EB2F) >> 14 & mask
    while frontier.slots[np.uint64(slot)] != NONE:
        index = frontier.slots[np.uint64(slot)]
        token = frontier.tokens[np.uint32(index)]
        if token.state == state and (token.node, token.history, token.match, token.recent) == context:
            return index
        slot = (slot + 1) & mask
    tally = frontier.tally[0]
    new = frontier.tokens[np.uint64(tally.tokens)]
    new.score, new.state, new.slot = -np.inf, state, slot
    new.node, new.history, new.match, new.recent = context
    frontier.slots[np.uint64(slot)] = tally.tokens
    tally.tokens += 1
    return tally.tokens - 1


@inlined
def are_rivals(frontier: Frontier, graph: Graph, pruning: Pruning, token: np.void, link: int) -> bool:
    if pruning.rivals == EVERY_PATH:
        return link != token["link"]
    here = pruning.rivals == OTHER_WORDS or token["state"] == NONE or graph.states[token["state"]].group == BOUNDARY
    return here and frontier.links[link].words != frontier.links[token["link"]].words


@inlined
def relax(
    frontier: Frontier,
    graph: Graph,
    pruning: Pruning,
    key: tuple[int, Context],
    scores: tuple[float, float],
    path: tuple[int, int, int],
) -> None:
    """Let a path compete for the token at `key`.

    scores: its whole score, and the look-ahead in that. path: its last link, the label it now writes, the frame.
    """
    tally, (score, ahead) = frontier.tally[0], scores
    if score < tally.cutoff or score == -np.inf:
        return
    if tally.tokens == frontier.tokens.size or tally.links + 2 > frontier.links.size:
        tally.full = True
        return
    token = frontier.tokens[np.uint32(claim(frontier, *key))]
    lead = score - token.score
    if lead <= -pruning.lattice_beam:
        return
    link, label, frame = path
    if label != NONE:
        link = add_link(frontier, link, NONE, label, frame, 0.0)
    winner, loser = (link, token.link) if lead > 0 else (token.link, link)
    if abs(lead) < pruning.lattice_beam and link != token.link and are_rivals(frontier, graph, pruning, token, link):
        winner = add_link(frontier, winner, loser, NONE, frame, abs(lead))
    token.score, token.link, token.ahead = max(score, token.score), winner, ahead
    tally.cutoff = max(tally.cutoff, score - tally.beam)


@compiled
def harvest(frontier: Frontier, graph: Graph, pruning: Pruning, frame: int) -> np.ndarray:
    """Return the surviving tokens with the best first, and leave the frontier empty."""
    tally = frontier.tally[0]
    tokens = frontier.tokens[: tally.tokens]
    best, cutoff, safe = pruning_cutoffs(tokens, pruning, frame)
    ungrouped = min(safe, best - min(pruning.group_beams))
    survivors, count = np.empty_like(tokens), 0
    for token in tokens:
        frontier.slots[token.slot] = NONE
        if token.score < cutoff:
            continue
        if token.score >= ungrouped or token.score >= best - pruning.group_beams[graph.states[token.state].group]:
            survivors[count] = token
            if token.score == best:
                survivors[count] = survivors[0]
                survivors[0] = token
            count += 1
    tally.tokens, tally.cutoff, tally.beam = 0, -np.inf, np.inf
    return survivors[:count]
