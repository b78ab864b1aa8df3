"""How much it hinders a reader if a line or a cue ends between two words."""

import re
from enum import IntEnum

from streamasr.text.formats.function_words import FUNCTION_WORDS, TITLES, FunctionWords
from streamasr.text.formats.sentences import ABBREVIATION, PAUSE, Token, is_abbreviated_title

CLAUSE_MARK = re.compile(r"[,;:—][\"'”»)\]]*$")
MARKS = ".,;:?!¿¡\"'“”«»()"
SHORT_WORD = 3
"""In a language with no list, a word of so few letters is taken for an article or a preposition."""


class Break(IntEnum):
    """The places for a break, with their costs."""

    SENTENCE = 0
    CLAUSE = 2
    BEFORE_CONJUNCTION = 5
    AT_PAUSE = 6
    BEFORE_PREPOSITION = 8
    PLAIN = 12
    AWKWARD = 18
    IN_PHRASE = 60


def is_name(text: str) -> bool:
    return text[0].isupper() and text.partition("'")[0] != "I"


def break_between(before: Token, after: Token, language: str, first: bool) -> Break:
    """Judge a place inside a sentence. first: `before` opens the sentence, so its capital says nothing."""
    words = FUNCTION_WORDS.get(language or "en", FunctionWords())
    left, right = before.text.lower().strip(MARKS), after.text.lower().strip(MARKS)
    if CLAUSE_MARK.search(before.text):
        hesitates = left in words.determiners or left in words.conjunctions
        return Break.AWKWARD if hesitates else Break.CLAUSE
    small = left in words.prepositions if words.prepositions else len(left) <= SHORT_WORD
    if small or left in words.determiners or is_abbreviated_title(before.text):
        return Break.IN_PHRASE
    named = is_name(before.text) and (not first or ABBREVIATION.fullmatch(before.text))
    if (named or left in TITLES) and (is_name(after.text) or right[:1].isdigit()):
        return Break.IN_PHRASE
    if left in words.leading or left in words.conjunctions or right in words.trailing:
        return Break.AWKWARD
    if right in words.conjunctions:
        return Break.BEFORE_CONJUNCTION
    if after.start - before.end >= PAUSE:
        return Break.AT_PAUSE
    if right in words.prepositions:
        return Break.BEFORE_PREPOSITION
    bound = left[-1:].isdigit() or (is_name(before.text) and is_name(after.text))
    return Break.AWKWARD if bound else Break.PLAIN
