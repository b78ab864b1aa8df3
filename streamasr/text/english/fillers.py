"""Drops the sounds of hesitation, and the small words that a hesitant speaker says twice."""

import re

from streamasr.text.english.numerals import CARDINALS
from streamasr.text.tokens import Token, context, without

FILLERS = {"uh", "um", "uhm", "umm", "er", "erm", "hmm", "hm", "mm", "mmm"}
MEANT = re.compile(
    rf"\b(?:{'|'.join(CARDINALS)}|half|few|per|square|cubic) <mm>|\bin <mm>(?:[.?]|$)"  # Millimetres.
    r"|(?-i:<[A-Z]{2,}>)|\bthe <er>(?:[.?]|$)"  # An abbreviation.
    r"|<uh> (?:huh|oh)\b|<mm> hmm?\b|\bmm <hmm?>",  # An answer.
    re.IGNORECASE,
)
NEVER_TWICE = re.compile(r"an|the|and|or|but|if|we|they|she|our|your|their|(?:i|we|you|they|he|she|it|that|there)'\w+")
"""Other words may be meant twice, as in "had had", "an A a year ago" and "I told you you were right"."""


def is_filler(tokens: list[Token], at: int) -> bool:
    if tokens[at].word not in FILLERS or any(token.hyphen for token in tokens[at : at + 2]):
        return False
    return not MEANT.search(context(tokens, at, at + 1, f"<{tokens[at].form}>"))


def is_stammered(tokens: list[Token], at: int) -> bool:
    """Whether the next word says this one again. An abbreviation is meant, and so is a letter among others."""
    first, second = pair = tokens[at : at + 2]
    if first.word != second.word or first.mark or any(token.hyphen for token in pair):
        return False
    if first.word == "i":
        return all(token.word == "i" or len(token.text) > 1 for token in tokens[max(0, at - 1) : at + 3])
    return bool(NEVER_TWICE.fullmatch(first.word)) and not any(token.form.isupper() for token in pair)


def drop_fillers(tokens: list[Token]) -> list[Token]:
    tokens = without(tokens, {at for at in range(len(tokens)) if is_filler(tokens, at)})
    return without(tokens, {at for at in range(len(tokens) - 1) if is_stammered(tokens, at)})
