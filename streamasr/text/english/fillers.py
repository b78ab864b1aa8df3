"""Drops the sounds of hesitation."""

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


def is_filler(tokens: list[Token], at: int) -> bool:
    if tokens[at].word not in FILLERS or any(token.hyphen for token in tokens[at : at + 2]):
        return False
    return not MEANT.search(context(tokens, at, at + 1, f"<{tokens[at].form}>"))


def drop_fillers(tokens: list[Token]) -> list[Token]:
    return without(tokens, {at for at in range(len(tokens)) if is_filler(tokens, at)})
