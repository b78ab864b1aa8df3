"""Turns the numbers that a model has written in digits back into the words that were said."""

import re
from collections.abc import Iterator, Sequence, Set
from itertools import islice, product

from msgspec.structs import replace
from num2words import CONVERTER_CLASSES, num2words

from streamasr.protocol import Word
from streamasr.text.english.numerals import SCALES
from streamasr.text.figures import FIGURES, compounds, in_strings
from streamasr.text.spoken import WORD, folded

EDGES = re.compile(r"(?P<opening>[-¿¡]*)(?P<figure>.*?)(?P<mark>[ .,?!:-]*)", re.DOTALL)
PIECE = re.compile(
    r"(?P<time>(?<!\d)(?:0?[1-9]|1[0-2]):\d\d)|(?P<ordinal>\d{1,12})(?:st|nd|rd|th)\b|(?P<decade>\d{1,3}0)'?s\b"
    r"|(?P<whole>\d{1,3}(?:,\d{3})+|\d+)|\.(?P<decimals>\d+)|(?P<letters>[^\W\d_]+(?:'[^\W\d_]+)?)|(?P<sign>[%°])"
)
CURRENCIES = {"$": ("dollar", "cents"), "€": ("euro", "cents"), "£": ("pound", "pence")}
SIGNS = {"%": ["percent", "per cent"], "°": ["degrees"]}
BEFORE_MINUS = re.compile("|to|of|is|was|are|were|at|by|and|or|be|about|around|from|equals")
"""After these, or nothing, a hyphen is a sign. After other words, as in top-10, only if the hint says so."""
MOST_READINGS, MOST_DIGITS = 64, 15


def said(number: int, kind: str = "cardinal", language: str = "en") -> str:
    return " ".join(WORD.findall(num2words(number, to=kind, lang=language)))


def singly(digits: str) -> list[str]:
    words = " ".join(said(int(digit)) for digit in digits)
    return [words, words.replace("zero", "oh")]


def in_pairs(digits: str) -> str:
    """As in nineteen oh five, or one twenty three."""
    head, tail = int(digits[:-2]), int(digits[-2:])
    return f"{said(head)} {'oh ' * (0 < tail < 10)}{said(tail) if tail else 'hundred'}"


def whole(figure: str, in_string: bool) -> list[str]:
    """in_string: it is one of the groups of something like a telephone number."""
    digits = figure.replace(",", "")
    if len(digits) > MOST_DIGITS or (digits.startswith("0") and digits != "0"):
        return singly(digits)
    cardinal = [said(int(digits)).replace(" and ", " "), said(int(digits))]
    cardinal += [re.sub("^one (?=.)", "a ", words) for words in cardinal]
    pairs = [in_pairs(digits)] if len(digits) in (3, 4) else []
    if "," in figure or len(digits) < 3 or (len(digits) == 3 and not in_string):
        return cardinal + pairs + singly(digits)
    if len(digits) == 4 and not in_string:
        like_a_year = 1100 <= int(digits) < 2100 and digits[1:3] != "00"
        return (pairs + cardinal if like_a_year else cardinal + pairs) + singly(digits)
    return singly(digits) + cardinal + pairs


def piece(match: re.Match[str], in_string: bool) -> list[str]:
    text = match[kind := str(match.lastgroup)]
    match kind:
        case "time":
            hour = said(int(text[:-3]))
            return [f"{hour} o'clock", hour] if text.endswith("00") else [in_pairs(text.replace(":", ""))]
        case "ordinal":
            return [said(int(text), "ordinal").replace(" and ", " ")]
        case "decade":
            return [re.sub("y$", "ie", whole(text, False)[0]) + "s"]
        case "whole":
            return whole(text, in_string)
        case "decimals":
            forms = singly(text), whole(text, False)[:1]
            return [f"point {words}" for form in forms[:: -1 if match.string.count(".") > 1 else 1] for words in form]
    return SIGNS.get(text, [text.lower()])


def amount(figure: str, unit: str, small: str) -> list[str]:
    if money := re.fullmatch(r"([\d,]+)\.(\d\d)", figure):
        large, cents = amount(money[1], unit, small), int(money[2])
        ways = [f"{words}{link}{said(cents)} {small}" for words in large for link in (" and ", " ")]
        return ways + [f"{words} {said(cents)}" for words in large] if cents else large
    return [f"{words} {unit}{'s' * (figure != '1')}" for words in readings(figure, quantity=True)]


def readings(figure: str, in_string: bool = False, quantity: bool = False) -> list[str]:
    """Return the ways in which it may have been said in English, the likeliest first. A `quantity` is no year."""
    if symbol := next((symbol for symbol in CURRENCIES if symbol in figure), ""):
        return amount(figure.replace(symbol, "").strip(), *CURRENCIES[symbol])
    figure = f"{int(figure):,}" if quantity and re.fullmatch(r"[1-9]\d{,14}", figure) else figure
    ways = product(*(piece(match, in_string) for match in PIECE.finditer(figure)))
    return [" ".join(way) for way in islice(ways, MOST_READINGS)]


def has_reading(figure: str) -> bool:
    """Such as 1/2, 3+4, 13:00 and $5k have none that is sure to keep their meaning."""
    rest = PIECE.sub("", figure).strip()
    return not rest or (rest in CURRENCIES and not re.search(r"[^\W\d]", figure))


def divided(word: Word, spoken: str, opening: str, mark: str) -> Iterator[Word]:
    """Share a word's time out among those `spoken`."""
    parts, letters = spoken.split(), re.findall(r"[^\W\d_]+", word.written)
    step, cased = (word.end - word.start) / max(1, len(parts)), {part.lower(): part for part in letters}
    for at, part in enumerate(parts):
        written = opening * (at == 0) + cased.get(part, part) + mark * (at == len(parts) - 1)
        yield Word(part, word.start + at * step, word.start + (at + 1) * step, word.confidence, written)


def under_one_figure(parts: list[Word], figure: str, mark: str) -> list[Word]:
    """The first is written as the figure, and the rest as nothing."""
    written = [figure, *[""] * (len(parts) - 1)]
    written[-1] += mark
    return [replace(part, written=text) for part, text in zip(parts, written, strict=True)]


def as_said(
    words: Sequence[Word], language: str, hint: Sequence[str] = (), known: Set[str] = frozenset()
) -> list[Word]:
    """Return `words` with English figures spelled out. Those of other languages stay, unless the `hint` has them in
    words. hint: what a search that could write no digits made of the same speech, which tells how each was said.
    known: a grammar's words, which are preferred where the hint does not tell."""
    heard, result, unit = f" {folded(' '.join(hint))} ", list[Word](), ""
    strings, compound = in_strings(words), compounds(words) if language == "en" else set()
    for at, (word, following) in enumerate(zip(words, [*words[1:], None], strict=False)):
        if not (unit or FIGURES.search(word.written)) or not (edges := EDGES.fullmatch(word.written)):
            result.append(word)
            continue
        opening, figure, mark = edges.groups()
        if language == "en" and not unit and not has_reading(figure):
            result.append(replace(word, word=figure.lower()))
            continue
        if is_part := bool(unit):
            ways, unit = [f"{word.word} {unit}s"], ""
        elif language != "en":
            ways = in_language(figure, language)
        elif figure[:1] in CURRENCIES and not mark and following and following.word in SCALES:
            ways, unit = readings(figure[1:], quantity=True), CURRENCIES[figure[0]][0]
        else:
            ways = readings(figure, at in strings)
        if language == "en" and opening == "-" and at not in compound:
            sure = BEFORE_MINUS.fullmatch(result[-1].word if result else "")
            signed = [f"{sign} {way}" for sign in ("minus", "negative") for way in ways]
            if sure or any(f" {way} " in heard for way in signed):
                ways, opening, is_part = signed, "", True
        likeliest = next((way for way in ways if set(folded(way).split()) <= known), ways[0])
        spoken = max((way for way in ways if f" {folded(way)} " in heard), key=len, default=likeliest)
        if language != "en" and spoken == ways[0]:
            result.append(replace(word, word=spoken))
        else:
            parts = list(divided(word, spoken, opening, mark))
            intact = language == "en" and not (is_part or unit) and FIGURES.search(figure)
            result += under_one_figure(parts, opening + figure, mark) if intact else parts
    return result


def in_language(figure: str, language: str) -> list[str]:
    """A grammar's digits are read in English, whatever its language."""
    if not re.fullmatch(r"\d{1,15}", figure):
        return [figure.lower()]
    return [figure, *(said(int(figure), language=code) for code in (language, "en") if code in CONVERTER_CLASSES)]
