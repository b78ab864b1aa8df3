"""Words said as letters, digits and signs."""

import re
from collections.abc import Sequence

NATO = """alpha bravo charlie delta echo foxtrot golf hotel india juliet kilo lima mike november oscar papa quebec
romeo sierra tango uniform victor whiskey xray yankee zulu"""
ALPHABET = NATO.split()
DIGITS = "zero one two three four five six seven eight nine"
LETTERS = {word: word[0] for word in ALPHABET} | {word: str(n) for n, word in enumerate(DIGITS.split())}
LETTERS |= {"alfa": "a", "charley": "c", "juliett": "j", "juliette": "j", "whisky": "w"}
LETTERS |= {"be": "b", "bee": "b", "see": "c", "sea": "c", "eye": "i", "jay": "j", "kay": "k", "oh": "o", "are": "r"}
LETTERS |= {"tea": "t", "you": "u", "ex": "x", "why": "y", "zed": "z", "zee": "z", "to": "2", "for": "4"}
SIGNS = {"space": " ", "dot": ".", "dash": "-", "hyphen": "-", "underscore": "_", "at": "@", "slash": "/"}
SIGNS |= {"apostrophe": "'"}
CAPITAL = "capital", "capitol", "cap"
IN_TWO_WORDS = re.compile(r"\b(x ray|fox trot)\b")


def spell(words: Sequence[str]) -> str:
    """The model often writes a run of letters as one word, so any other word stands for its own letters."""
    text, capital = "", False
    for word in IN_TWO_WORDS.sub(lambda name: name[0].replace(" ", ""), " ".join(words)).split():
        if word in CAPITAL:
            capital = True
        else:
            letters = SIGNS.get(word) or LETTERS.get(word, word)
            text, capital = text + (letters.capitalize() if capital else letters), False
    return text


def spelled(words: Sequence[str]) -> str:
    """Return what "spell" and then mostly letters stand for. Nothing, for such as "spell it out for me"."""
    letters = sum(len(word) == 1 or word in LETTERS or word in CAPITAL for word in words[1:])
    meant = words[:1] == ["spell"] and (letters > len(words[1:]) / 2 or any(word in CAPITAL for word in words[1:2]))
    return spell(words[1:]) if meant else ""
