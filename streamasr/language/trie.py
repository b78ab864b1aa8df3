"""Letter trees with look-ahead."""

from math import inf

from streamasr.errors import StreamasrError
from streamasr.search.automaton import EdgeRow
from streamasr.search.graph import NONE

MAX_NODES = 3_000_000


class Trie:
    """Any number of trees. A node's `promise` is the best that any text through it has offered there.

    An edge that weighs its target's promise less its source's lets a path compete on its prospects at once,
    while its total stays what the text itself is worth.
    """

    def __init__(self) -> None:
        self.children: list[dict[int, int]] = []
        self.promise: list[float] = []

    def add_node(self, promise: float = -inf) -> int:
        if len(self.children) == MAX_NODES:
            raise StreamasrError(f"the words expand to more than {MAX_NODES} letters")
        self.children.append({})
        self.promise.append(promise)
        return len(self.children) - 1

    def add_text(self, node: int, text: str, promise: float, growth: float = 0.0) -> int:
        """Return the node where `text` ends. Its promise rises by `growth` with each letter."""
        for letter in map(ord, text):
            promise += growth
            node = self.children[node].get(letter) or self.children[node].setdefault(letter, self.add_node())
            self.promise[node] = max(self.promise[node], promise)
        return node

    def edges(self) -> list[EdgeRow]:
        promise = self.promise
        return [
            (node, letter, child, promise[child] - promise[node], NONE)
            for node, letters in enumerate(self.children)
            for letter, child in letters.items()
        ]
