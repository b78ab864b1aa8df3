"""Forward, backward and Viterbi passes by the Choquet integral (Mohamed and Gader 2000), in logs.

Under the probability measure they are those of the classical HMM. Under the possibility measure, a predecessor
counts only as far as its forward score exceeds those of predecessors with stronger transitions.
"""

from typing import NamedTuple

import numpy as np

from streamasr.search.compiled import compiled, inlined
from streamasr.search.graph import NONE, Graph
from streamasr.units import Floats

BEAM = 400.0
EDGE = np.dtype([("source", "i4"), ("target", "i4"), ("weight", "f8")])


class Chain(NamedTuple):
    """edges: by target, and then strongest first. units, initial, final: for each state."""

    edges: np.ndarray
    units: np.ndarray
    initial: np.ndarray
    final: np.ndarray

    @classmethod
    def of(cls, graph: Graph) -> Chain:
        """The graph's null arcs must lead straight to final states, and all arcs into a state score the same unit."""
        states, arcs, _, _ = graph
        sources = np.repeat(np.arange(states.size), states["last_null"] - states["first"])
        heard, units = arcs["unit"] != NONE, np.zeros(states.size, np.int32)
        initial, final = np.full((2, states.size), -np.inf)
        units[arcs["target"][heard]] = arcs["unit"][heard]
        initial[arcs["target"][heard & (sources == 0)]] = arcs["weight"][heard & (sources == 0)]
        final[sources[~heard]] = arcs["weight"][~heard]
        inner = heard & (sources > 0)
        edges = np.rec.fromarrays([sources[inner], arcs["target"][inner], arcs["weight"][inner]], dtype=EDGE)
        return cls(np.asarray(edges).view(EDGE), units, initial, final).weighted(edges["weight"])

    def weighted(self, weights: np.ndarray) -> Chain:
        edges = self.edges.copy()
        edges["weight"] = weights
        return self._replace(edges=edges[np.lexsort([edges["source"], -weights, edges["target"]])])


@inlined
def log_add(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high + np.log1p(np.exp(low - high)) if low > high - 30 else high


@inlined
def step_weights(edges: np.ndarray, alpha: np.ndarray, possibility: bool, weights: np.ndarray) -> None:
    """Fill in this frame's transition weights, which depend on the forward scores `alpha` before it."""
    target, highest, least = NONE, -np.inf, -np.inf
    for score in alpha:
        least = max(least, score - BEAM)
    for index in range(edges.size):
        edge, before = edges[index], alpha[edges[index].source]
        if edge.target != target:
            target, highest = edge.target, -np.inf
        weights[index] = edge.weight if before > max(least, highest) else -np.inf
        if possibility and before > highest:
            weights[index] += np.log(-np.expm1(highest - before)) if highest > before - 30 else 0.0
            highest = before


@compiled
def forward(chain: Chain, scores: Floats, possibility: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the (frames, states) forward scores, and the (frames, edges) weights on the way into each frame."""
    alpha, weights = np.full((len(scores), chain.units.size), -np.inf), np.empty((len(scores), chain.edges.size))
    for frame in range(len(scores)):
        if frame:
            step_weights(chain.edges, alpha[frame - 1], possibility, weights[frame])
        for index in range(chain.edges.size if frame else 0):
            edge = chain.edges[index]
            alpha[frame, edge.target] = log_add(
                alpha[frame, edge.target], alpha[frame - 1, edge.source] + weights[frame, index]
            )
        for state in range(chain.units.size):
            alpha[frame, state] = (alpha[frame, state] if frame else chain.initial[state]) + scores[
                frame, chain.units[state]
            ]
    return alpha, weights


@compiled
def occupancy(chain: Chain, scores: Floats, possibility: bool) -> tuple[float, np.ndarray, np.ndarray]:
    """Return the whole score, each state's (frames, states) share of it, and how often each state is stayed in."""
    alpha, weights = forward(chain, scores, possibility)
    total, beta, later = -np.inf, chain.final.copy(), chain.final.copy()
    for state in range(beta.size):
        total = log_add(total, alpha[-1, state] + beta[state])
    shares, stays = np.zeros(alpha.shape), np.zeros(beta.size)
    for frame in range(len(scores) - 1 if total > -np.inf else -1, -1, -1):
        for state in range(beta.size):
            share = alpha[frame, state] + beta[state] - total
            shares[frame, state] = np.exp(share) if share > -30 else 0.0
            later[state] = beta[state] + scores[frame, chain.units[state]] if share > -30 else -np.inf
        beta[:] = -np.inf
        for index in range(chain.edges.size if frame else 0):
            edge = chain.edges[index]
            onward = weights[frame, index] + later[edge.target]
            beta[edge.source] = log_add(beta[edge.source], onward)
            if edge.source == edge.target and onward > -np.inf:
                stays[edge.source] += np.exp(alpha[frame - 1, edge.source] + onward - total)
    return total, shares, stays


@compiled
def best_path_score(chain: Chain, scores: Floats, possibility: bool) -> float:
    """Return the Viterbi score, under the weights of the forward pass."""
    alpha, weights = forward(chain, scores, possibility)
    delta, before = alpha[0].copy(), alpha[0].copy()
    for frame in range(1, len(scores)):
        delta, before = before, delta
        delta[:] = -np.inf
        for index in range(chain.edges.size):
            edge = chain.edges[index]
            arriving = before[edge.source] + weights[frame, index] + scores[frame, chain.units[edge.target]]
            delta[edge.target] = max(delta[edge.target], arriving)
    best = -np.inf
    for state in range(delta.size):
        best = max(best, delta[state] + chain.final[state])
    return best
