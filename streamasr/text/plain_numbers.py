"""Whole and decimal numbers in digits, for the languages that text2num reads."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from text_to_num import find_numbers

from streamasr.text.tokens import Token, context, merged


class Numbers(NamedTuple):
    """What one language has of its own.

    scales: a million and more, which stay words after the digits.
    point: the decimal sign.
    vague: what is no exact number on its own, as in "a few hundred".
    links: the words between the ends of a range.
    doubtful: where a number may be something else. It is sought in the sentence, with the number as <its words>.
    compound: a link that is part of a number, with the words on both sides.
    spellings: number words that text2num knows in another spelling.
    """

    code: str
    scales: Sequence[str]
    point: str
    vague: Sequence[str]
    links: Sequence[str]
    doubtful: str
    compound: str = ""
    spellings: Mapping[str, str] = {}


class NumberWord(NamedTuple):
    """A token as text2num wants it. It reads on past an empty word, so one that is hidden from it is "_"."""

    word: str
    marked: bool

    def text(self) -> str:
        return self.word

    def not_a_number_part(self) -> bool:
        return self.word == "_"

    def nt_separated(self, previous: NumberWord) -> bool:
        return previous.marked


class Found(NamedTuple):
    digits: str
    first: int
    end: int


def find(tokens: Sequence[Token], numbers: Numbers) -> list[Found]:
    """Return text2num's numbers, and with no `digits` those that the model wrote in digits itself."""
    words = list[NumberWord]()
    for at, token in enumerate(tokens):
        around = " ".join(neighbour.word for neighbour in tokens[max(0, at - 1) : at + 2])
        hidden = token.word in numbers.links and not re.fullmatch(numbers.compound, around)
        words.append(
            NumberWord(
                "_" if hidden or token.fixed else numbers.spellings.get(token.word, token.word), bool(token.mark)
            )
        )
    found = [Found(number.text, number.start, number.end) for number in find_numbers(words, numbers.code, 0)]
    found += [Found("", at, at + 1) for at, token in enumerate(tokens) if token.text.isdigit()]
    return sorted(found, key=lambda number: number.first)


def spans(tokens: Sequence[Token], numbers: Numbers) -> Iterator[list[Found]]:
    """Yield the numbers that stand side by side or make a range."""
    span = list[Found]()
    for number in find(tokens, numbers):
        if span:
            last, *gap = tokens[span[-1].end - 1 : number.first]
            if last.mark or len(gap) > 1 or (gap and gap[0].word not in (*numbers.links, numbers.point)):
                yield span
                span = []
        span.append(number)
    yield from [span] if span else []


def read(tokens: Sequence[Token], number: Found, numbers: Numbers) -> str | None:
    """Return the digits of a number from ten up, or of a decimal, unless it may be something else."""
    said = tokens[number.first : number.end]
    sentence = context(tokens, number.first, number.end, f"<{' '.join(token.form for token in said)}>")
    vague = all(token.word in (*numbers.vague, *numbers.scales) for token in said) or said[0].word in numbers.scales
    if vague or re.search(numbers.doubtful, sentence, re.IGNORECASE):
        return None
    if said[-1].word in numbers.scales:
        head = [token._replace(mark="") for token in said[:-1]]
        digits = next((found.digits for found in find(head, numbers) if found[1:] == (0, len(head))), "")
        return f"{digits} {said[-1].form}" if re.fullmatch(r"[1-9]\d\d?|\d+,\d+", digits) else None
    return number.digits if re.fullmatch(r"[1-9]\d+|\d+,\d+", number.digits) else None


def are_apart(left: Found, right: Found, texts: Sequence[str]) -> bool:
    """Numbers side by side can be parted in other ways. "200 and 20" may be 220, and "20 to 30000" start at 20000."""
    low, high = (int(re.split(r"\D", text)[0]) for text in texts)
    shares_scale = any(high % scale == 0 and low < high // scale < scale for scale in (100, 1000))
    return left.end < right.first and not shares_scale and not (low % 100 == 0 and high < low)


def write_plain_numbers(tokens: list[Token], numbers: Numbers) -> list[Token]:
    """A range is in digits at both ends or at neither."""
    written, done = list[Token](), 0
    for span in spans(tokens, numbers):
        texts = [text for number in span if (text := read(tokens, number, numbers))]
        if len(texts) == len(span) and all(
            are_apart(*pair, ends) for pair, ends in zip(pairwise(span), pairwise(texts), strict=True)
        ):
            for number, text in zip(span, texts, strict=True):
                written += [*tokens[done : number.first], merged(tokens[number.first : number.end], text)]
                done = number.end
    return written + tokens[done:]
