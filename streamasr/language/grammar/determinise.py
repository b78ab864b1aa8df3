"""Turns an acceptor of words into a deterministic automaton over letters."""

from collections import defaultdict
from collections.abc import Set
from math import inf

from streamasr.errors import StreamasrError
from streamasr.language.grammar.acceptor import ANY, FINISH, START, Acceptor, Backpointer
from streamasr.language.trie import Trie
from streamasr.search.automaton import Automaton, EdgeRow, compile_automaton
from streamasr.search.graph import NONE
from streamasr.search.language import END, SPACE

MAX_WORK = 1_500_000
MAX_ARREARS = 20.0
"""Readings of the same words carry their difference in cost along. Capped and rounded, it has few values."""

Subset = frozenset[tuple[int, float]]


def determinise(acceptor: Acceptor, fillers: Set[str] = frozenset()) -> Automaton:
    """Each set of states that the same words lead to becomes the root of a tree of the words that may follow.
    `fillers` may come before any of them, and change nothing."""
    trie, work = Trie(), 0
    roots: dict[Subset, int] = {}
    pending: list[Subset] = []
    edges: list[EdgeRow] = []
    fallbacks: dict[int, tuple[int, float]] = {}

    def root_of(seeds: list[tuple[float, int, Backpointer]]) -> int:
        nonlocal work
        reached = acceptor.closure(seeds)
        work += len(reached) + 3
        if work > MAX_WORK:
            raise StreamasrError(f"{acceptor.name}: the grammar is too large or too ambiguous to compile")
        useful = (state for state in reached if acceptor.spoken[state] or state == FINISH)
        subset = frozenset((state, round(min(reached[state][0], MAX_ARREARS), 2)) for state in useful)
        if subset not in roots:
            roots[subset] = trie.add_node(0.0)
            pending.append(subset)
        return roots[subset]

    def root_after(targets: list[tuple[float, int]]) -> int:
        least = min(targets)[0]
        return root_of([(cost - least, target, None) for cost, target in targets])

    root_of([(0.0, START, None)])
    for subset in pending:
        root, successors = roots[subset], defaultdict(list)
        edges.append((root, SPACE, root, 0.0, NONE))
        for state, arrears in subset:
            if state == FINISH:
                edges.append((root, END, root, -arrears, NONE))
            for step in acceptor.spoken[state]:
                successors[step.word].append((arrears + step.cost, step.target))
        anything = successors.pop(ANY, [])
        for targets in successors.values():
            targets += anything
        costs = {word: min(targets)[0] for word, targets in successors.items()} | dict.fromkeys(fillers, 0.0)
        first = len(trie.children)
        ends = {word: trie.add_text(root, word, -cost) for word, cost in costs.items()}
        tree = [root, *range(first, len(trie.children))]
        for word, end in ends.items():
            following = root if word in fillers else root_after(successors[word])
            edges.append((end, SPACE, following, -costs[word] - trie.promise[end], NONE))
        if anything:  # A word that leaves the tree falls back on a node that takes any letters.
            other, cost = trie.add_node(0.0), min(anything)[0]
            edges += (other, SPACE, root_after(anything), 0.0, NONE), (other, END, other, -inf, NONE)
            fallbacks |= {node: (other, -cost - trie.promise[node]) for node in tree} | {other: (other, 0.0)}
    if not any(symbol == END and cost > -inf and (root or pending[1:]) for root, symbol, _, cost, _ in edges):
        raise StreamasrError(f"{acceptor.name}: the grammar allows no sentence")
    return compile_automaton(
        [*edges, *trie.edges()], [fallbacks.get(node, (NONE, 0.0)) for node in range(len(trie.children))]
    )
