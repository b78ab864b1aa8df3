"""The ways to read a run of number words. Each reading takes all of the words, and gives their text or None."""

import re
from collections.abc import Callable, Sequence
from fractions import Fraction

from num2words import num2words
from text_to_num import text2num

Words = Sequence[str]
Reading = Callable[[Words], str | None]

SMALL: dict[str, int] = {num2words(value): value for value in (*range(20), *range(20, 100, 10))}
LARGE = "million", "billion", "trillion"
SCALES = "hundred", "thousand", *LARGE
CARDINALS = *SMALL, *SCALES
ORDINALS = {num2words(value, to="ordinal"): word for word, value in SMALL.items() if value}
ORDINALS |= {f"{scale}th": scale for scale in SCALES}
DENOMINATORS = {word: SMALL[cardinal] for word, cardinal in ORDINALS.items() if SMALL.get(cardinal, 0) > 2}
DENOMINATORS |= {"half": 2, "quarter": 4}
DECADES = {f"{word[:-1]}ies": str(value) for word, value in SMALL.items() if value >= 20} | {"hundreds": "00"}
DIGITS = {word: str(value) for word, value in SMALL.items() if value < 10} | {"oh": "0", "o": "0"}
REPEATS = {"double": 2, "triple": 3}
MAX_WORDS = 30
"""No whole number takes more."""


def say(value: int) -> list[str]:
    return [word for word in re.findall(r"\w+", num2words(value)) if word != "and"]


def integer(words: Words) -> int | None:
    """text2num is lenient, so its value counts only if these words are a usual way to say it."""
    if not 0 < len(words) <= MAX_WORDS or "and" in (words[0], words[-1]):
        return None
    said = ["one" if word == "a" else word for word in words if word != "and"]
    try:
        value: int = text2num(" ".join(said), "en")
    except ValueError:
        return None
    hundreds, rest = divmod(value, 100)
    return value if said in (say(value), [*say(hundreds), "hundred", *(say(rest) if rest else [])]) else None


def split(words: Words, *separators: str) -> list[list[str]]:
    parts = [list[str]()]
    for word in words:
        if word in separators:
            parts.append([])
        else:
            parts[-1].append(word)
    return parts


def code(words: Words) -> str | None:
    """Digits and pairs of digits, run together: "one twenty three" is 123."""
    text, previous = "", ""
    for word in words:
        if word in DIGITS and SMALL.get(previous, 0) >= 20 and DIGITS[word] != "0":
            text = text[:-1] + DIGITS[word]
        elif word in DIGITS:
            text += DIGITS[word] * REPEATS.get(previous, 1)
        elif word in SMALL:
            text += str(SMALL[word])
        elif word not in REPEATS:
            return None
        previous = word
    return text if text and previous not in REPEATS else None


def one_by_one(words: Words) -> str | None:
    return code(words) if all(word in DIGITS or word in REPEATS for word in words) else None


def digits(words: Words) -> str | None:
    """Three or more digits, said one by one. "Oh oh oh" is a cry, and "three oh five" may be a time."""
    text = one_by_one(words)
    return text if text and len(text) >= 3 and set(words) - {"oh", "o"} and not clock(words) else None


def long_code(words: Words) -> str | None:
    text = code(words)
    return text if text and len(text) >= 3 else None


def hundred_odd(words: Words) -> str | None:
    """As in "one oh four"."""
    return one_by_one(words) if len(words) == 3 and words[1] in ("oh", "o") else None


def dialled(words: Words) -> str:
    zeros = {"hundred": ["oh"] * 2, "thousand": ["oh"] * 3}
    return code([said for word in words for said in zeros.get(word, [word])]) or ""


def phone(words: Words) -> str | None:
    """A North American number, which may be said in pairs, and with hundreds."""
    match = re.fullmatch(r"(?:(1)?([2-9]\d\d))?([2-9]\d\d)(\d{4})", dialled(words))
    return "-".join(filter(None, match.groups())) if match and integer(words) is None else None


def digits_or_phone(words: Words) -> str | None:
    """With nothing else to go by, a phone number needs its area code, and its last digits said one by one."""
    text = phone(words)
    return text if text and text.count("-") > 1 and one_by_one(words[-6:]) else digits(words)


def whole(words: Words) -> str | None:
    value = integer(words)
    return None if value is None else f"{value:,}" if value >= 10_000 else str(value)


def decimal(words: Words) -> str | None:
    if words.count("point") != 1:
        return None
    left, right = split(words, "point")
    units = "0" if left in (["oh"], ["o"]) else whole(left) or hundred_odd(left) or digits(left)
    decimals = one_by_one(right) or (code(right) if integer(right) else None)
    return f"{units}.{decimals}" if units and decimals else None


def fraction(words: Words) -> str | None:
    """As in "three eighths", or "two and a half", which is 2.5."""
    if len(words) < 2 or len(words) == 3 or (len(words) > 3 and words[-3] != "and"):
        return None
    above, below = integer(words[-2:-1]), DENOMINATORS.get(words[-1].removesuffix("s"), 0)
    if not above or above >= below or (above > 1) != words[-1].endswith("s"):
        return None
    if len(words) == 2:
        return f"{above}/{below}"
    if words[-4] in SCALES or not (units := whole(words[:-3])):  # "A million and a half" has half a million more.
        return None
    return units + str(float(Fraction(above, below)))[1:] if below in (2, 4) else f"{units} {above}/{below}"


def amount(words: Words) -> str | None:
    """A whole or decimal number. A round million stays a word."""
    *head, scale = words
    if head and scale in LARGE and set(head).isdisjoint(SCALES[1:]):
        text = whole(head) or decimal(head) or fraction(head)
        return f"{text} {scale}" if text and "/" not in text else None
    return whole(words) or decimal(words)


def quantity(words: Words) -> str | None:
    """An amount with a sign, which no common fraction can take."""
    text = amount(words) or fraction(words)
    return text if text and "/" not in text else None


def prose(words: Words) -> str | None:
    """An amount in running text, where "one of them" and "a thousand times" stay words."""
    text = amount(words)
    round_about = words[0] == "a" and set(words[1:]) <= set(SCALES)
    return " ".join(words) if text and (len(text) == 1 or round_about) else text


def counted(words: Words) -> str | None:
    """So many things of a size: "two fifteen" inch laptops."""
    size = whole(words[1:]) or (whole(["one", *words[1:]]) if words[1:] == ["hundred"] else None)
    return f"{words[0]} {size}" if size and SMALL.get(words[0], 0) > 1 and not year(words) else None


def ordinal(words: Words) -> str | None:
    value = integer([*words[:-1], ORDINALS[words[-1]]]) if words[-1] in ORDINALS else None
    return num2words(value, to="ordinal_num") if value else None


def rank(words: Words) -> str | None:
    """An ordinal in running text, where "the first time" stays words, and "one hundredth" may be a fraction."""
    text = ordinal(words)
    return " ".join(words) if text and (len(text) == 3 or ORDINALS[words[-1]] in SCALES) else text


def seconds(words: Words) -> str | None:
    """As in a "thirty second" delay."""
    text = whole(words[:-1]) if words[-1] == "second" else None
    return text and f"{text} second"


def two_pairs(words: Words) -> tuple[int, int] | None:
    """A number below a hundred, and then two digits, as in "nineteen oh five"."""
    for cut in (1, 2):
        first, rest = integer(words[:cut]), words[cut:]
        second = integer(rest[1:]) if (padded := bool(rest) and DIGITS.get(rest[0]) == "0") else integer(rest)
        if first and first < 100 and second and (second < 10 if padded else 10 <= second < 100):
            return first, second
    return None


def clock(words: Words, hours: int = 12) -> str | None:
    pairs = two_pairs(words)
    return f"{pairs[0]}:{pairs[1]:02}" if pairs and pairs[0] <= hours and pairs[1] < 60 else None


def timetable(words: Words) -> str | None:
    return clock(words, hours=23)


def hour(words: Words) -> str | None:
    return whole(words) if 1 <= (integer(words) or 0) <= 12 else None


def day(words: Words) -> str | None:
    text = ordinal(words) or whole(words)
    return text if text and re.fullmatch(r"(?:[12]?[1-9]|[123]0|31)\D*", text) else None


def any_year(words: Words) -> str | None:
    pairs = two_pairs(words)
    value = 100 * pairs[0] + pairs[1] if pairs else integer(words)
    return str(value) if value and 1000 <= value < 2100 and "a" not in words and not clock(words) else None


def year(words: Words) -> str | None:
    text = any_year(words)
    return text if text and text >= "1700" else None


def lone_year(words: Words) -> str | None:
    """A year that is not also a shop's price, as "nineteen ninety nine" is, or a guess such as "twenty thirty"."""
    text = year(words)
    return None if not text or re.fullmatch(r"..(?:50|9[59])|1[89]20|20[2-4]0", text) else text


def day_and_year(words: Words) -> str | None:
    dates = [(day(words[:cut]), year(words[cut:])) for cut in (1, 2)]
    return next((f"{first}, {second}" for first, second in dates if first and second), None)


def decade(words: Words) -> str | None:
    century = integer(words[:-1]) or 0
    return f"{century}{DECADES[words[-1]]}s" if 10 < century <= 20 and words[-1] in DECADES else None


def version(words: Words) -> str | None:
    parts = [code(part) or whole(part) or "" for part in split(words, "point", "dot")]
    return ".".join(parts) if len(parts) > 1 and all(parts) else None


def dotted(words: Words) -> str | None:
    """A version or an IP address. With "point", a part of several digits may be where two decimals meet."""
    parts = split(words, "point", "dot")
    plain = "point" not in words or all(len(part) == 1 or integer(part) for part in parts)
    return version(words) if len(parts) > 2 and plain else None
