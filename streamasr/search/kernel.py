"""Frame-synchronous Viterbi token passing.

A path's score is the sum of its units' scores, its arcs' weights and its labels' language scores.
"""

import numpy as np

from streamasr.search.compiled import compiled, inlined, inner
from streamasr.search.frontier import Frontier, harvest, relax
from streamasr.search.graph import NONE, Graph
from streamasr.search.language import Language, look_ahead, spell
from streamasr.search.pruning import Pruning, entry_beam, pruning_cutoffs
from streamasr.units import Floats, Ints


@inner
def consult(language: Language, history: int, label: int, scope: int) -> tuple[int, float, float]:
    if label == NONE:
        return look_ahead(language, history, scope)
    weight, context = spell(language, (0, history, 0, 0), label)
    return context[1], weight, 0.0


@inlined
def cross(
    frontier: Frontier,
    graph: Graph,
    language: Language,
    pruning: Pruning,
    move: tuple[np.void, np.void],
    score: float,
    frame: int,
) -> None:
    """Pass a token along an arc, on which it reaches `score` before the language has its say."""
    token, arc = move
    history, ahead = token["history"], token["ahead"]
    context = token["node"], history, token["match"], token["recent"]
    label = NONE if arc["target"] == token["state"] else arc["label"]
    plain = language.whole_words and not (language.hotwords.edges.size or language.word_dependent)
    if label != NONE and not plain:
        weight, context = spell(language, context, label)
        score, ahead = score + weight - ahead, 0.0
    elif label != NONE or arc["scope"] != NONE:
        # The answer depends on the history alone, and the same ones are asked for frame after frame.
        question = arc["scope"] if label == NONE else NONE - 1 - label
        known = frontier.memo[np.uint64((history * 0x9E3779B1 >> 12) + question & frontier.memo.size - 1)]
        if known.history != history or known.question != question:
            known.history, known.question = history, question
            known.next, known.paid, known.ahead = consult(language, history, label, arc["scope"])
        score, ahead = score + known.paid + known.ahead - ahead, known.ahead
        context = token["node"], known.next, token["match"], token["recent"]
    relax(frontier, graph, pruning, (arc["target"], context), (score, ahead), (token["link"], label, frame))


@inner
def affordable(graph: Graph, units: Floats, beam: float, viable: Ints) -> int:
    """List the arcs within `beam` of the best, and return their number."""
    top, count = -np.inf, 0
    for index in range(graph.arcs.size):
        arc = graph.arcs[index]
        score = arc.weight + units[np.uint32(arc.unit)]
        if score >= top - beam:
            top, viable[count] = max(top, score), index
            count += 1
    found, count = count, 0
    for index in viable[:found]:
        viable[count] = index
        count += graph.arcs[index].weight + units[graph.arcs[index].unit] >= top - beam
    return count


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
    tally, recount_at = frontier.tally[0], 2 * pruning.max_active
    tally.beam = entry_beam(tokens, pruning, frame)
    # CTC's states all share a thousand arcs. Those that the best token cannot afford, none can.
    shared = graph.shared
    viable = np.empty(graph.arcs.size if shared else 0, np.int32)
    count = affordable(graph, units, tally.beam, viable) if shared else 0
    for token in tokens:
        state = graph.states[np.uint32(token.state)]
        for index in range(count if shared else state.last - state.first):
            arc = graph.arcs[np.uint32(viable[index] if shared else state.first + index)]
            score = token.score + arc.weight + units[np.uint32(arc.unit)]
            if score >= tally.cutoff:
                cross(frontier, graph, language, pruning, (token, arc), score, frame)
        if tally.tokens > recount_at:
            recount_at = tally.tokens + pruning.max_active
            tally.cutoff = max(tally.cutoff, pruning_cutoffs(frontier.tokens[: tally.tokens], pruning, frame)[1])


@inner
def follow_null_arcs(frontier: Frontier, graph: Graph, language: Language, pruning: Pruning, frame: int) -> None:
    """Follow null arcs, shallowest states first, so that each token is complete before it moves on."""
    tally = frontier.tally[0]
    for depth in range(graph.depths):
        for token in frontier.tokens[: tally.tokens]:
            state = graph.states[np.uint32(token.state)]
            if state.depth == depth and token.score >= tally.cutoff:
                for index in range(state.last, state.last_null):
                    arc = graph.arcs[index]
                    cross(frontier, graph, language, pruning, (token, arc), token.score + arc.weight, frame)


@compiled
def begin(frontier: Frontier, graph: Graph, language: Language, pruning: Pruning) -> np.ndarray:
    """Return the tokens before the first frame."""
    relax(frontier, graph, pruning, (0, (0, 0, 0, 0)), (0.0, 0.0), (0, NONE, 0))
    follow_null_arcs(frontier, graph, language, pruning, 0)
    return harvest(frontier, graph, pruning, 0)


@compiled
def advance(
    frontier: Frontier,
    graph: Graph,
    language: Language,
    pruning: Pruning,
    tokens: np.ndarray,
    scores: Floats,
    first: int,
) -> tuple[np.ndarray, int]:
    """Return the tokens after `scores`, which are (frames, units) from frame `first` on, and how many frames
    were done: fewer than all if the frontier ran out of room."""
    tally = frontier.tally[0]
    for done in range(len(scores)):
        links = tally.links
        emit(frontier, graph, language, pruning, tokens, scores[done], first + done)
        follow_null_arcs(frontier, graph, language, pruning, first + done + 1)
        survivors = harvest(frontier, graph, pruning, first + done)
        if tally.full:
            tally.links = links
            return tokens, done
        tokens = survivors
    return tokens, len(scores)


@compiled
def end(frontier: Frontier, graph: Graph, language: Language, pruning: Pruning, tokens: np.ndarray) -> np.ndarray:
    """Merge the tokens that may end an utterance into one. With no such token, the result is empty."""
    for token in tokens:
        score = token.score + graph.states[token.state].final
        if score > -np.inf:
            context = token.node, token.history, token.match, token.recent
            score += spell(language, context, language.starts.size - 2)[0]
            relax(frontier, graph, pruning, (NONE, (0, 0, 0, 0)), (score, 0.0), (token.link, NONE, 0))
    return harvest(frontier, graph, pruning, 0)
