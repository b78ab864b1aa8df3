"""Words said as letters, digits and signs."""

from collections.abc import Iterable

NATO = """alpha bravo charlie delta echo foxtrot golf hotel india juliet kilo lima mike november oscar papa quebec
romeo sierra tango uniform victor whiskey xray yankee zulu"""
DIGITS = "zero one two three four five six seven eight nine"
LETTERS = {word: word[0] for word in NATO.split()} | {word: str(n) for n, word in enumerate(DIGITS.split())}
LETTERS |= {"be": "b", "bee": "b", "see": "c", "sea": "c", "eye": "i", "jay": "j", "kay": "k", "oh": "o", "are": "r"}
LETTERS |= {"tea": "t", "you": "u", "ex": "x", "why": "y", "zed": "z", "zee": "z", "to": "2", "for": "4"}
SIGNS = {"space": " ", "dot": ".", "dash": "-", "hyphen": "-", "underscore": "_", "at": "@", "slash": "/"}


def spell(words: Iterable[str]) -> str:
    """The model often writes a run of letters as one word, so any other word stands for its own letters."""
    text, capital = "", False
    for word in words:
        if word in ("capital", "cap"):
            capital = True
        else:
            letters = SIGNS.get(word) or LETTERS.get(word, word)
            text, capital = text + (letters.capitalize() if capital else letters), False
    return text


def is_spelled(words: list[str]) -> bool:
    """Whether these are mostly letters, unlike those in "spell it out for me"."""
    return sum(len(word) == 1 or word in LETTERS or word == "capital" for word in words) > len(words) / 2
