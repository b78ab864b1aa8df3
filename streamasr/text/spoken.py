"""Written text to the words that a speaker says for it."""

import re
import unicodedata
from collections.abc import Callable
from textwrap import shorten

from num2words import num2words

from streamasr.errors import StreamasrError

LETTERS = str.maketrans({"’": "'", "ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ı": "i", "þ": "th"})  # noqa: RUF001
SYMBOLS = {"&": "and", "%": "percent", "+": "plus", "@": "at", "#": "sharp"}
NUMBER = re.compile(r"(\$?)([0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(\.[0-9]+|(?:st|nd|rd|th)\b)?")
WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")

OovCheck = Callable[[str], str]
"""Returns why a model cannot hear a word, or nothing if it can."""


def say_number(match: re.Match[str]) -> str:
    dollar, digits, tail = match[1], match[2].replace(",", ""), match[3] or ""
    if len(digits) > 12 or digits.startswith("0"):
        said = " ".join(map(num2words, digits))
    else:
        year = len(match[2]) == 4 and 1100 < int(digits) < 2100 and not dollar
        said = num2words(int(digits), to="ordinal" if tail.isalpha() else "year" if year else "cardinal")
    decimals = ["point", *map(num2words, tail[1:])] if tail.startswith(".") else []
    return " ".join(["", said.replace(" and ", " "), *decimals, "dollars" * bool(dollar), ""])


def folded(text: str) -> str:
    """Lower case, without accents."""
    text = text.casefold()
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return text.translate(LETTERS)


def spoken_words(text: str) -> list[str]:
    """Lower case, without accents or punctuation, and with numbers spelled out."""
    text = re.sub("[&%+@#]", lambda symbol: f" {SYMBOLS[symbol[0]]} ", folded(text))
    return WORD.findall(NUMBER.sub(say_number, text))


def sayable(text: str, oov_reason: OovCheck, place: str) -> str:
    """Return the spoken form of `text`, or raise an error that begins with `place`."""
    words = spoken_words(text)
    if reason := next(filter(None, map(oov_reason, words)), ""):
        raise StreamasrError(f"{place}: {reason} in '{shorten(text, 80)}'")
    if not words:
        raise StreamasrError(f"{place}: there is nothing to say in '{text}'")
    return " ".join(words)
