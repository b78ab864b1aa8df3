"""A grammar as an acceptor of words, and the matching of sentences against it."""

from collections.abc import Iterable, Sequence
from heapq import heappop, heappush
from itertools import accumulate
from typing import NamedTuple

from streamasr.errors import StreamasrError
from streamasr.language.phrases import Phrase
from streamasr.text.english.fillers import FILLERS
from streamasr.text.spoken import folded

START, FINISH = 0, 1
ANY, OPENS = "*", "("
MAX_ARCS = 500_000


class Step(NamedTuple):
    """An arc, which takes one spoken `word`, ANY or none. `cost` is a negative log weight.

    value: OPENS before the words of a built-in rule, and its name after them.
    """

    target: int
    word: str = ""
    cost: float = 0.0
    written: str = ""
    tag: str | None = None
    rule: str | None = None
    value: str = ""


Backpointer = tuple["Backpointer", Step] | None
Reached = dict[int, tuple[float, Backpointer]]


class Match(NamedTuple):
    """`written` has an entry for each word: the grammar's spelling, or nothing if an earlier entry holds it.
    values: the name of each built-in rule, and which words it took."""

    rule: str
    tags: list[str]
    written: list[str]
    values: list[tuple[str, slice]]


class Acceptor:
    """Sentences are the paths from START to FINISH."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.silent: list[list[Step]] = [[], []]
        self.spoken: list[list[Step]] = [[], []]
        self.english = True
        self.words: set[str] = set()
        self._arcs = 0

    def add_state(self) -> int:
        self.silent.append([])
        self.spoken.append([])
        return len(self.silent) - 1

    def add_step(self, source: int, step: Step) -> None:
        self._arcs += 1
        if self._arcs > MAX_ARCS:
            raise StreamasrError(f"{self.name}: the grammar expands to more than {MAX_ARCS} arcs")
        (self.spoken if step.word else self.silent)[source].append(step)
        self.words.update(step.word.split())

    def add_phrase(self, source: int, target: int, phrase: Phrase, cost: float = 0.0) -> None:
        words, written = phrase.spoken.split(), phrase.written
        for count, word in enumerate(words, 1):
            state = target if count == len(words) else self.add_state()
            self.add_step(source, Step(state, word, cost, written))
            source, cost, written = state, 0.0, ""

    def closure(self, seeds: Iterable[tuple[float, int, Backpointer]]) -> Reached:
        """Return the cheapest way from the seeds, without a word, to each state. Earlier arcs win ties."""
        heap = sorted((cost, -1_000_000 + n, state, backpointer) for n, (cost, state, backpointer) in enumerate(seeds))
        reached: Reached = {}
        pushes = 0
        while heap:
            cost, _, state, backpointer = heappop(heap)
            if state not in reached:
                reached[state] = cost, backpointer
                for step in self.silent[state]:
                    pushes += 1
                    heappush(heap, (cost + step.cost, pushes, step.target, (backpointer, step)))
        return reached

    def after(self, words: Sequence[str]) -> Reached:
        reached = self.closure([(0.0, START, None)])
        for word in map(folded, words):
            reached = self.closure(
                (cost + step.cost, step.target, (backpointer, step))
                for state, (cost, backpointer) in reached.items()
                for step in self.spoken[state]
                if step.word in (word, ANY)
            )
        return reached

    def is_complete(self, words: Sequence[str]) -> bool:
        """Whether `words` are a sentence that no longer sentence begins with."""
        reached = self.after(words)
        return FINISH in reached and not any(self.spoken[state] for state in reached)

    def is_unfinished(self, words: Sequence[str]) -> bool:
        """Whether `words` begin a sentence, and are none themselves."""
        return bool(words and (reached := self.after(words)) and FINISH not in reached)

    @property
    def fillers(self) -> set[str]:
        """Return the sounds of hesitation that are none of its words, and so may come anywhere."""
        return FILLERS - self.words if self.english else set()

    def match(self, words: Sequence[str]) -> Match:
        """Return the best reading of a sentence of the grammar."""
        steps, (_, backpointer) = [], self.after(words)[FINISH]
        while backpointer:
            backpointer, step = backpointer
            steps.append(step)
        steps.reverse()
        rule = next((step.rule for step in steps if step.rule), "")
        tags = [step.tag for step in steps if step.tag is not None]
        counts = accumulate(bool(step.word) for step in steps)
        bounds = [(step.value, count) for step, count in zip(steps, counts, strict=True) if step.value]
        values = [(name, slice(first, end)) for (_, first), (name, end) in zip(bounds[::2], bounds[1::2], strict=True)]
        return Match(rule, tags, [step.written for step in steps if step.word], values)
