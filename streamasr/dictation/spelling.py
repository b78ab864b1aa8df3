"""Words said as letters, digits and signs."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz, process

NATO = """alpha bravo charlie delta echo foxtrot golf hotel india juliet kilo lima mike november oscar papa quebec
romeo sierra tango uniform victor whiskey xray yankee zulu"""
ALPHABET = NATO.split()
DIGITS = "zero one two three four five six seven eight nine"
NAMES = [*ALPHABET, "alfa", "charley", "juliett", "juliette", "whisky"]
LETTERS = {word: str(n) for n, word in enumerate(DIGITS.split())}
LETTERS |= {word: word[0] for word in NAMES}
LETTERS |= {"be": "b", "bee": "b", "see": "c", "sea": "c", "eye": "i", "jay": "j", "kay": "k", "oh": "o", "are": "r"}
LETTERS |= {"tea": "t", "you": "u", "ex": "x", "why": "y", "zed": "z", "zee": "z", "to": "2", "for": "4"}
SIGNS = {"space": " ", "dot": ".", "dash": "-", "hyphen": "-", "underscore": "_", "at": "@", "slash": "/"}
SIGNS |= {"apostrophe": "'"}
CAPITAL = "capital", "capitol", "cap"
IN_TWO_WORDS = re.compile(r"\b(x ray|fox trot)\b")
RUNS = {first + second: first[0] + second[:1] for first in NAMES for second in ["", *NAMES]}
"""One or two of the alphabet's names as one word, and their letters."""
ALIKE_PERCENT = 60


def misheard(word: str) -> str:
    """Return the letters whose names are most like `word`, or else the word."""
    found = process.extractOne(word, list(RUNS), scorer=fuzz.ratio, score_cutoff=ALIKE_PERCENT) if word[3:] else None
    return RUNS[found[0]] if found else word


def spell(words: Sequence[str]) -> str:
    """The model often writes a run of letters as one word, so any other word stands for its own letters.
    Among the alphabet's names, though, it is more likely one of them."""
    text, capital = "", False
    by_name = 2 * sum(word in NAMES for word in words) >= sum(word not in CAPITAL for word in words)
    for word in IN_TWO_WORDS.sub(lambda name: name[0].replace(" ", ""), " ".join(words)).split():
        if word in CAPITAL:
            capital = True
        else:
            letters = SIGNS.get(word) or LETTERS.get(word) or (misheard(word) if by_name else word)
            text, capital = text + (letters.capitalize() if capital else letters), False
    return text


def spelled(words: Sequence[str]) -> str:
    """Return what "spell" and then mostly letters stand for. Nothing, for such as "spell it out for me"."""
    letters = sum(len(word) == 1 or word in LETTERS or word in CAPITAL for word in words[1:])
    meant = words[:1] == ["spell"] and (letters > len(words[1:]) / 2 or any(word in CAPITAL for word in words[1:2]))
    return spell(words[1:]) if meant else ""
