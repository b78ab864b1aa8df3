"""Parts the letters that were spelled out one by one, where a model has written several as one word."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from streamasr.protocol import Word
from streamasr.text.english.numerals import CARDINALS
from streamasr.text.readings import divided

SLOW, SPELLING, FEWEST_LETTERS = 0.2, 0.25, 4
"""In seconds for each letter: what looks like a word must take so long to be letters, and a whole run of them so long.
An acronym in running speech is quicker, and stays one word."""
NO_WORD = re.compile(r"[A-Z]{2,}|[B-HJ-NP-Zb-hj-np-z]|(?i:(?![hm]+$)[b-df-hj-np-tv-xz]{2,})")
SIGNED = re.compile(r"(?P<form>[A-Z]+(?:&[A-Z]+|\+\+))(?P<mark>[.,?!:]*)")


def is_no_word(word: Word) -> bool:
    return bool(NO_WORD.fullmatch(re.sub(r"\W", "", word.written)))


def may_be_letters(word: Word) -> bool:
    slow = len(word.word) == 1 or word.end - word.start >= SLOW * len(word.word)
    return (slow or is_no_word(word)) and word.word.isalpha() and word.word not in CARDINALS


def is_spelled(run: Sequence[Word]) -> bool:
    """Drawn-out words are slow too, so most of the run must be unlike any word."""
    letters, unlike = (sum(len(word.word) for word in words) for words in (run, filter(is_no_word, run)))
    return letters >= FEWEST_LETTERS and run[-1].end - run[0].start >= SPELLING * letters and 2 * unlike >= letters


def with_ohs(words: Sequence[Word]) -> Iterator[Word]:
    """Among digits, the letter O is a zero."""
    for at, word in enumerate(words):
        beside = [other.word for other in (*words[max(0, at - 1) : at], *words[at + 1 : at + 2])]
        is_zero = word.word == "o" and beside and all(other in CARDINALS for other in beside)
        yield replace(word, word="oh") if is_zero else word


def with_signs_said(words: Sequence[Word]) -> Iterator[Word]:
    """S&P is three words, and so is C++."""
    for word in words:
        if signed := SIGNED.fullmatch(word.written):
            said = signed["form"].replace("&", " and ").replace("+", " plus ").lower()
            yield from divided(word, said, "", signed["mark"])
        else:
            yield word


def parted(words: Sequence[Word]) -> Iterator[Word]:
    for may_be, group in groupby(with_ohs(words), may_be_letters):
        run = list(group)
        if not (may_be and is_spelled(run)):
            yield from run
            continue
        for word in run:
            mark = word.written[len(word.written.rstrip(".,?!")) :]
            for letter in divided(word, " ".join(word.word), "", mark):
                yield replace(letter, written=letter.written.upper())
