"""Cuts one speaker's sentences into cues and lines, at the least total cost to the reader."""

import re
from collections.abc import Iterator
from itertools import pairwise
from math import inf
from typing import NamedTuple

from streamasr.protocol import Seconds
from streamasr.text.formats.breaks import Break, break_between
from streamasr.text.formats.sentences import LONG_PAUSE, PAUSE, Sentence, Token

MIN_SECONDS, MAX_SECONDS = 0.84, 7.0
UNBROKEN = re.compile(r"(?:« )?\S+(?: [?!:;»]+(?!\S))*")
"""A word, with the marks that French sets apart from it."""

# Costs, on the scale of `Break`.
CUE = 3
LINE_SHARE = 0.5
"""A break costs less inside a cue, where both sides are seen together."""
FULL_LINE = 3
"""It grows with the square of a line's length, which evens lines out."""
SECOND_SENTENCE = 8
"""With no labels, it may be another speaker's."""
STRADDLE = 12
"""For the end of one sentence and a part of another."""
FRAGMENT, FRAGMENT_CHARACTERS = 6, 16
EARLY, FLASH = 2, 40
"""For a cue that must begin before its words to last long enough, and for one that cannot even so."""
SILENT_SECOND = 8


class Layout(NamedTuple):
    """The most characters in a line, and the most lines in a cue. A longer word gets a line of its own."""

    line_length: int = 42
    lines: int = 2


class Piece(NamedTuple):
    """A word, the cost of a break after it, when the one before ends, and when the next begins."""

    token: Token
    cost: Break
    since: Seconds
    until: Seconds


class Wrapping(NamedTuple):
    """Of two, the lesser has fewer lines, or else costs less. `ends` has the index after each line's last word."""

    lines: int
    cost: float
    ends: tuple[int, ...]


def split(token: Token) -> Iterator[Token]:
    """A replacement may be many words, or lines. They share its time."""
    texts = UNBROKEN.findall(token.text)
    each = (token.end - token.start) / len(texts)
    for index, text in enumerate(texts):
        yield Token(text, token.start + index * each, token.end - (len(texts) - index - 1) * each)


def pieces_of(turn: list[Sentence], since: Seconds, until: Seconds) -> list[Piece]:
    tokens, costs = list[Token](), list[Break]()
    for sentence in turn:
        own = [word for token in sentence.tokens for word in split(token)]
        tokens += own
        costs += [break_between(*pair, sentence.language, not at) for at, pair in enumerate(pairwise(own))]
        costs.append(Break.SENTENCE)
    befores = [min(since, tokens[0].start), *(token.end for token in tokens[:-1])]
    afters = [*(token.start for token in tokens[1:]), max(until, tokens[-1].end)]
    return list(map(Piece, tokens, costs, befores, afters, strict=True))


def wrappings(pieces: list[Piece], first: int, layout: Layout, indent: int) -> Iterator[Wrapping]:
    """Yield the best wrapping of each cue that can begin at `first`, from the shortest. indent: room for a label."""
    best = {first: Wrapping(0, 0.0, ())}
    for end in range(first + 1, len(pieces) + 1):
        choices: list[Wrapping] = []
        length = -1
        for start in reversed(range(first, end)):
            length += 1 + len(pieces[start].token.text) + indent * (start == first)
            if length > layout.line_length and choices:
                break
            cost = FULL_LINE * (length / layout.line_length) ** 2
            cost += LINE_SHARE * (CUE + pieces[start - 1].cost) * (start > first)
            choices.append(Wrapping(best[start].lines + 1, best[start].cost + cost, (*best[start].ends, end)))
        best[end] = min(choices)
        if best[end].lines > layout.lines:
            return
        yield best[end]


def cue_cost(cue: list[Piece], opens: bool) -> float:
    """Return what a cue costs, apart from its lines. opens: it begins a sentence."""
    start, last = cue[0].token.start, cue[-1]
    silences = [piece.until - piece.token.end for piece in cue[:-1]]
    if silences and (max(silences) >= LONG_PAUSE or last.token.end - start > MAX_SECONDS):
        return inf
    whole = opens and last.cost == Break.SENTENCE
    stops = sum(piece.cost == Break.SENTENCE for piece in cue[:-1])
    cost = CUE + last.cost + stops * (SECOND_SENTENCE + STRADDLE * (not whole))
    cost += FRAGMENT * (not whole and sum(len(piece.token.text) for piece in cue) < FRAGMENT_CHARACTERS)
    cost += EARLY * (last.until - start < MIN_SECONDS) + FLASH * (last.until - cue[0].since < MIN_SECONDS)
    return cost + SILENT_SECOND * sum(max(0.0, silence - PAUSE) for silence in silences)


def cut(turn: list[Sentence], since: Seconds, until: Seconds, layout: Layout, indent: int) -> Iterator[Token]:
    """Yield each cue's lines and the times of its speech. The turns around it end at `since` and begin at `until`."""
    pieces = pieces_of(turn, since, until)
    totals = [0.0] + [inf] * len(pieces)
    last_cue: dict[int, tuple[int, ...]] = {}
    for first in range(len(pieces)):
        opens = not first or pieces[first - 1].cost == Break.SENTENCE
        for end, wrapping in enumerate(wrappings(pieces, first, layout, indent), first + 1):
            if (cost := cue_cost(pieces[first:end], opens)) == inf:
                break
            if (total := totals[first] + cost + wrapping.cost) < totals[end]:
                totals[end], last_cue[end] = total, (first, *wrapping.ends)
    chosen = [last_cue[len(pieces)]]
    while first := chosen[-1][0]:
        chosen.append(last_cue[first])
    for bounds in reversed(chosen):
        lines = (" ".join(piece.token.text for piece in pieces[start:end]) for start, end in pairwise(bounds))
        yield Token("\n".join(lines), pieces[bounds[0]].token.start, pieces[bounds[-1] - 1].token.end)
