"""Finds the spans of number words in a sentence, and the ranges that they make."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from streamasr.text.english import numerals
from streamasr.text.english.cues import reading
from streamasr.text.english.numerals import DECADES, DENOMINATORS, DIGITS, ORDINALS, REPEATS, SCALES, SMALL, integer
from streamasr.text.tokens import Token, context

ENDINGS = *ORDINALS, *DECADES, *DENOMINATORS, *(f"{word}s" for word in (*DENOMINATORS, *SCALES)), "halves"
CLASSES = dict.fromkeys(SMALL, "n") | dict.fromkeys(DIGITS, "d") | dict.fromkeys(SCALES, "s")
CLASSES |= dict.fromkeys(ENDINGS, "e") | dict.fromkeys(REPEATS, "r")
CLASSES |= {"oh": "o", "o": "o", "point": "p", "dot": "t", "a": "a", "and": "&"}
NUMERAL = r"(?:[dns]|a(?=s)|r(?=[do]))"
SPAN = re.compile(
    rf"(?:o+(?=[dr])|op(?=[do])o*|p(?=d))?{NUMERAL}(?:{NUMERAL}|o|[pt](?=[dno])|(?<=s)&(?=[dne])|&[adn](?:es|(?=e)))*e?|e"
)
"""It is matched against a letter for each word, its class."""
LINKS = "to", "or", "through"


def units_of(words: list[str]) -> int:
    """The whole part of a number, or 0."""
    return integer(words) or integer(numerals.split(words, "point", "and")[0]) or 0


class Spans:
    """A span is a `range` of the `tokens`. pause: how many of the words belong to an earlier utterance."""

    def __init__(self, tokens: list[Token], pause: int) -> None:
        self._tokens, self._pause = tokens, pause

    def __iter__(self) -> Iterator[range]:
        every = range(len(self._tokens))
        for span in self._find(every, [at for at in every[1:] if self._mark_before(at) not in ("", ",")]):
            cuts = [at for at in span[1:] if self._mark_before(at) or self._is_pause(at)]
            for part in [span] if not cuts or self._holds(span, cuts) else self._find(span, cuts):
                yield from self._parted_at_and(part)

    def ranges(self) -> Iterator[list[range]]:
        """Yield the spans that go together, as in "ten to fifteen percent". Most stand alone."""
        linked = list[range]()
        for span in self:
            if linked and not self._are_linked(linked[-1], span):
                yield linked
                linked = []
            linked.append(span)
        yield from [linked] if linked else []

    def words(self, span: range) -> list[str]:
        return [self._tokens[at].word for at in span]

    def has_comma(self, span: range) -> bool:
        return any(map(self._mark_before, span[1:]))

    def are_one(self, left: range, right: range) -> bool:
        """Whether a number is not what it would be alone: "two or three hundred", "five and twenty", "ten to six"."""
        link, words = self._tokens[left.stop].word, self.words(right)
        low, high = units_of(self.words(left)), integer(words) or 0
        multipliers = [
            integer(words[:at]) or 0 for at, word in enumerate(words[: numerals.MAX_WORDS]) if word in SCALES[:2]
        ]
        if link in (*LINKS, "and") and any(0 < low < multiplier < 1000 for multiplier in multipliers):
            return True
        if link == "and":
            return 0 < low < 10 and high in range(20, 100, 10) and not self._follows_between(left)
        return 0 < high <= 12 and (
            low < 30 if link == "past" else link == "to" and low in (5, 10, 20, 25) and high < low
        )

    def _mark_before(self, at: int) -> str:
        """A model puts stops around a spoken "dot"."""
        return "" if "dot" in self.words(range(at - 1, at + 1)) else self._tokens[at - 1].mark

    def _is_pause(self, at: int) -> bool:
        return self._tokens[at - 1].first < self._pause <= self._tokens[at].first

    def _follows_between(self, span: range) -> bool:
        return span.start > 0 and self._tokens[span.start - 1].word == "between"

    def _find(self, within: range, cuts: Sequence[int]) -> Iterator[range]:
        for first, end in pairwise([within.start, *cuts, within.stop]):
            classes = "".join(CLASSES.get(word, " ") for word in self.words(range(first, end)))
            yield from (range(first + match.start(), first + match.end()) for match in SPAN.finditer(classes))

    def _holds(self, span: range, cuts: list[int]) -> bool:
        """Whether a span may be one number, in spite of the commas or the pause at `cuts`."""
        words = self.words(span)
        text = reading(words, context(self._tokens, span.start, span.stop)) or ""
        if text.count("-") > 1:  # A phone number is said in its groups.
            return all(len(numerals.dialled(words[at - span.start :])) in (2, 4, 7, 10) for at in cuts)
        if self.has_comma(span):
            return all(self._tokens[at - 1].word in SCALES[1:] for at in cuts) and integer(words) is not None
        lengthens_digits = (
            text.replace("-", "") == numerals.one_by_one(words) and self._tokens[cuts[0] - 1].word not in REPEATS
        )
        return bool(text) and not lengthens_digits

    def _parted_at_and(self, span: range) -> list[range]:
        """The "and" in "two hundred and five" parts two numbers if "between" needs it, or if they cannot be one.
        Where that leaves a choice, return neither."""

        def are_numbers(*parts: range) -> bool:
            return all(part and numerals.quantity(self.words(part)) for part in parts)

        ands = [at for at in span if self._tokens[at].word == "and"]
        if not ands or len(span) > 2 * numerals.MAX_WORDS:
            return [span]
        partings = [[range(span.start, at), range(at + 1, span.stop)] for at in ands]
        partings = [parts for parts in partings if are_numbers(*parts)]
        needed = self._follows_between(span) and [token.word for token in self._tokens[span.stop : span.stop + 1]] != [
            "and"
        ]
        otherwise = are_numbers(span) or any(are_numbers(span[:at], span[at:]) for at in range(len(span)))
        if not partings or (otherwise and not needed):
            return [span]
        return partings[0] if len(partings) == 1 else []

    def _are_linked(self, left: range, right: range) -> bool:
        if right.start != left.stop + 1 or any(token.mark for token in self._tokens[left.stop - 1 : right.start]):
            return False
        link = self._tokens[left.stop].word
        return link in LINKS or (link == "and" and self._follows_between(left)) or self.are_one(left, right)
