"""The lexical tree: pronunciations that begin alike share their triphones, across word boundaries too.

A word's label is written as soon as no other word is left, and at its last phone at the latest. From there
words that end alike share states, so the many variants of a last phone exist once and not for each word.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import groupby

from streamasr.language.lexicon.phones import ANYWHERE, Hmm, HmmWriter, Phones, Pronunciation, Way, place
from streamasr.search.graph import BOUNDARY, INSIDE, NONE, SILENCE, WORD_START, Graph

PAUSE_COST, NOISE_COST = 1.0, 5.0
PHONE_CREDIT, WORD_END_DEBIT = 0.6, 3.5
Range = tuple[int, int]
Scope = tuple[int, int, int]
"""A range of words, and how many of their phones have been entered."""


def advance(phones_left: int) -> float:
    """Return what a path is lent, for pruning's sake, while so many more phones of its word are to come.

    A long word has paid the language for time in which its rivals will pay for further words, and a path in a
    word's last phone is about to pay for the next. All is settled at the boundary, so no sentence's score changes.
    """
    return PHONE_CREDIT * phones_left if phones_left else -WORD_END_DEBIT


class TreeBuilder:
    def __init__(self, phones: Phones, pronunciations: Sequence[Pronunciation], word_cost: float) -> None:
        self._phones, self._words, self._word_cost = phones, pronunciations, word_cost
        self._writer = HmmWriter()
        self.scopes: dict[Scope, int] = {}
        self._firsts = dict(self._split((0, len(pronunciations)), 0))
        self._everything = frozenset([*self._firsts, phones.silence])
        self._junctions: dict[tuple[int, frozenset[int]], Way] = {}
        self._branches, self._inner = cache(self._new_branches), cache(self._new_inner)
        self._tail, self._inner_tail = cache(self._new_tail), cache(self._new_inner_tail)

    def _split(self, words: Range, depth: int) -> list[tuple[int, Range]]:
        """Group words by their phone at `depth`, which is NONE for those that have ended."""
        runs = groupby(range(*words), lambda word: (*self._words[word], NONE)[depth])
        return [(phone, (run[0], run[-1] + 1)) for phone, run in ((phone, list(run)) for phone, run in runs)]

    def _junction(self, left: int, rights: frozenset[int]) -> Way:
        """Return the way to the boundary after the phone `left` and before any of `rights`."""
        if (left, rights) not in self._junctions:
            self._junctions[left, rights] = Way(self._writer.state(BOUNDARY), label=len(self._words))
        return self._junctions[left, rights]

    def _new_branches(self, left: int, words: Range, depth: int) -> list[Way]:
        """Return the ways into the phone at `depth` of `words`, which are alike up to and with that one."""
        ways, phone = list[Way](), self._words[words[0]][depth]
        for right, group in self._split(words, depth + 1):
            if right == NONE or group[1] - group[0] == 1:
                tail = self._tail(left, self._words[group[0]][depth:], not depth)
                weight = advance(len(self._words[group[0]]) - depth - 1) - self._word_cost
                ways += [way._replace(label=word, weight=weight) for word in range(*group) for way in tail]
            else:
                ways += self._inner(self._phones.hmm(place(not depth, False), phone, left, right), group, depth)
        return ways

    def _new_inner(self, hmm: Hmm, words: Range, depth: int) -> list[Way]:
        onward = self._branches(self._words[words[0]][depth], words, depth + 1)
        (way,) = self._writer.write({hmm: onward}, INSIDE if depth else WORD_START)
        return [way._replace(scope=self.scopes.setdefault((*words, depth + 1), len(self.scopes)))]

    def _new_tail(self, left: int, rest: Pronunciation, first: bool) -> list[Way]:
        if len(rest) > 1:
            return self._inner_tail(self._phones.hmm(place(first, False), rest[0], left, rest[1]), rest)
        rights = defaultdict(set)
        for right in sorted(self._everything):
            rights[self._phones.hmm(place(first, True), rest[0], left, right)].add(right)
        ends = {hmm: self._junction(rest[0], frozenset(after)) for hmm, after in rights.items()}
        return self._writer.write({hmm: [way._replace(weight=-advance(0))] for hmm, way in ends.items()})

    def _new_inner_tail(self, hmm: Hmm, rest: Pronunciation) -> list[Way]:
        weight = advance(len(rest) - 2) - advance(len(rest) - 1)
        return self._writer.write({hmm: [way._replace(weight=weight) for way in self._tail(rest[0], rest[1:], False)]})

    def _filler(self, phone: int, cost: float, onward: Way) -> Way:
        (way,) = self._writer.write({self._phones.hmm(ANYWHERE, phone, phone, phone): [onward]}, SILENCE)
        return way._replace(weight=-cost)

    def build(self) -> Graph:
        writer, silence = self._writer, self._phones.silence
        start = self._junction(silence, self._everything)
        pause = self._filler(silence, PAUSE_COST, start)
        noises = [self._filler(noise, NOISE_COST, start) for noise in self._phones.noises]
        writer.join(0, [start])
        writer.finals[pause.target] = 0.0
        done = 0
        while pending := list(self._junctions.items())[done:]:
            done += len(pending)
            for (left, rights), (junction, *_) in pending:
                for right in sorted(rights - {silence}):
                    writer.join(junction, self._branches(left, self._firsts[right], 0))
                if silence in rights:
                    writer.join(junction, [pause, *noises])
                    writer.finals[junction] = 0.0
        return writer.graph()


def lexical_tree(
    phones: Phones, pronunciations: Sequence[Pronunciation], word_cost: float
) -> tuple[Graph, list[Scope]]:
    """Return the graph and its scopes. Labels number the sorted `pronunciations`, and one more marks boundaries."""
    builder = TreeBuilder(phones, pronunciations, word_cost)
    return builder.build(), list(builder.scopes)
