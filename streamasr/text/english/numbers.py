"""Numbers in digits. text2num reads the number words; the rules here make money, times and dates of them."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import NamedTuple

from text_to_num import find_numbers

from streamasr.text.tokens import Token

SCALES = {"1000000": "million", "1000000000": "billion", "1000000000000": "trillion"}
SCALE_WORDS = {"hundred", "thousand", *SCALES.values()}
CURRENCIES = {"dollar": "$", "euro": "€", "pound": "£"}
DIGIT_WORDS = {"zero", "oh", "o", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"}
REPEATS = {"double", "triple"}
DECADES = ["twenties", "thirties", "forties", "fifties", "sixties", "seventies", "eighties", "nineties"]

NUMBER = rf"(?P<n>\d+(?:\.\d+)?)(?: (?P<scale>{'|'.join(SCALES)})\b)?"
HOUR, MINUTE = r"(?P<hour>1[0-2]|[1-9])", r"(?P<minute>[1-5]\d|oh? [1-9]|0[1-9])"
MONTH = r"(?P<month>january|february|march|april|may|june|july|august|september|october|november|december)"
DAY = r"(?P<day>(?:[12]?\d|3[01])(?:st|nd|rd|th)?)"
YEAR = r"(?P<year>(?:1\d|20) (?:\d\d|oh? \d)|(?:1\d|20)\d\d)"
NO_UNIT = r"(?! (?:dollar|euro|pound|cent|percent|year|minute|hour|\d))"
DIGIT = r"(?:(?:double |triple )?(?:0*\d|oh?))"


def after(*words: str) -> str:
    return "(?:" + "|".join(rf"(?<=\b{word} )" for word in words) + ")"


def digits(text: str) -> str:
    text = re.sub(r"\boh?\b", "0", text)
    return re.sub(r"triple (\d)", r"\1\1\1", re.sub(r"double (\d)", r"\1\1", text)).replace(" ", "")


def amount(match: re.Match[str], grouped_from: int = 10_000) -> str:
    whole, point, decimals = match["n"].partition(".")
    if match["scale"]:
        return f"{match['n']} {SCALES[match['scale']]}"
    for size, name in reversed(SCALES.items()):
        if not point and int(whole) >= int(size) and int(whole) % int(size) == 0:
            return f"{int(whole) // int(size)} {name}"
    return (f"{int(whole):,}" if int(whole) >= grouped_from else whole) + point + decimals


def money(match: re.Match[str]) -> str:
    cents = f".{int(match['cents']):02}" if match["cents"] else ""
    return CURRENCIES[match["unit"]] + amount(match, grouped_from=1000) + cents


def clock(match: re.Match[str]) -> str:
    minute, half = match["minute"], match.groupdict().get("half")
    return match["hour"] + (f":{digits(minute)}" if minute else "") + (f" {half.upper()}M" if half else "")


def date(match: re.Match[str]) -> str:
    day, year = match["day"], match["year"] and digits(match["year"])
    return " ".join(filter(None, [match["month"].title(), day and day + "," * bool(year), year]))


UNIT = r"(?P<unit>dollar|euro|pound(?=s? (?:and )?\d+ pence))s?"
"""Pounds are weight, unless pence follow."""
DATED = rf"(?:{after('on', 'by', 'until', 'from', 'is', 'for', 'of', 'to')}|(?!ma(?:y|rch) (?:\d+|1st|2nd|the)\b))"
"""Keeps "you may first ask" from being a date."""

Rule = tuple[str, Callable[[re.Match[str]], str | None]]
RULES: list[Rule] = [
    (rf"{NUMBER} {UNIT}(?: (?:and )?(?P<cents>\d\d?) (?:cents?|pence))?", money),
    (rf"{NUMBER} per ?cent", lambda match: f"{amount(match)}%"),
    (rf"{HOUR}(?: {MINUTE})?(?: o'clock)? (?P<half>[ap]) ?m", clock),
    (rf"{HOUR} o'? ?clock", lambda match: f"{match['hour']} o'clock"),
    (rf"(?={DIGIT}(?: {DIGIT}){{3}}\b)(?:{DIGIT} )*{DIGIT}", lambda match: digits(match[0])),
    (rf"{after('at', 'by', 'until', 'till', 'from', 'before', 'after', 'around')}{HOUR} {MINUTE}\b{NO_UNIT}", clock),
    (rf"{HOUR} (?P<minute>15|30|45)\b{NO_UNIT}", clock),
    (rf"{MONTH}(?: (?:the )?{DAY})? {YEAR}", date),
    (rf"{DATED}{MONTH} (?:the )?{DAY}\b{NO_UNIT}(?P<year>)", date),
    (
        rf"(?P<day>\d\d?(?:st|nd|rd|th)) of {MONTH}(?: {YEAR})?",
        lambda match: f"{match['day']} of {match['month'].title()} {digits(match['year'] or '')}".strip(),
    ),
    (rf"(?:1[7-9]|20|{after('in')}1\d) (?:\d\d|oh? \d)\b{NO_UNIT}", lambda match: digits(match[0])),
    (rf"(1\d|20) ({'|'.join(DECADES)})", lambda match: f"{match[1]}{DECADES.index(match[2]) + 2}0s"),
    (rf"(?:\d|0\d+|double \d)(?: {DIGIT}){{2,}}|\d 0\d|0\d \d", lambda match: digits(match[0])),
    (rf"(\d+) point (oh?(?: {DIGIT})*)", lambda match: f"{match[1]}.{digits(match[2])}"),
    (rf"{after('chapter', 'page', 'room', 'version', 'step', 'figure', 'section', 'gate')}\d", lambda match: match[0]),
    (r"\d(?= (?:cents?|degrees)\b)", lambda match: match[0]),
    # In prose, numbers under ten stay words: "no one", "one of them", "wait a second".
    (rf"\d(?:st|nd|rd|th)?(?! (?:{'|'.join(SCALES)})\b)", lambda _: None),
    (NUMBER, amount),
]
PATTERNS = [(re.compile(f"(?:{pattern})(?= |$)"), write) for pattern, write in RULES]


class NumberWord(NamedTuple):
    """A word as text2num wants it. It would take "hundreds" for a hundred."""

    word: str
    fixed: bool

    def text(self) -> str:
        return self.word

    def not_a_number_part(self) -> bool:
        return self.fixed or self.word.endswith("s")

    def nt_separated(self, previous: "NumberWord") -> bool:
        return False


def read_numbers(tokens: list[Token]) -> Iterator[tuple[str, list[Token]]]:
    """Yield each number in digits and each other token as one word, with the tokens that it stands for."""
    following = [token.text for token in tokens[1:]] + [""]
    words = [
        NumberWord("one" if token.text == "a" and after in SCALE_WORDS else token.text, token.fixed)
        for token, after in zip(tokens, following, strict=False)
    ]
    numbers, at = {found.start: found for found in find_numbers(words, "en", 0)}, 0
    while at < len(tokens):
        found = numbers.get(at)
        end = found.end if found else at + 1
        yield found.text if found else "_" if tokens[at].fixed else tokens[at].text, tokens[at:end]
        at = end


def write_numbers(tokens: list[Token]) -> Iterator[Token]:
    atoms = list(read_numbers(tokens))
    line, at, offset = " ".join(text for text, _ in atoms), 0, 0
    while at < len(atoms):
        text, said = atoms[at]
        written = text if text[0].isdigit() else None
        for pattern, write in PATTERNS:
            if match := pattern.match(line, offset):
                text, written = match[0], write(match)
                said = [token for _, run in atoms[at : at + text.count(" ") + 1] for token in run]
                break
        vague = {token.text for token in said} <= {"a", *SCALE_WORDS}
        yield from [Token(written, said[0].first, said[-1].end)] if written and not vague else said
        at, offset = at + text.count(" ") + 1, offset + len(text) + 1


def digits_meet(before: list[Token], after: list[Token]) -> bool:
    """Whether both sides of a pause are digits said one by one, other than as in "three, oh five"."""
    left, right = (
        list(takewhile((DIGIT_WORDS | REPEATS).__contains__, (token.text for token in side)))
        for side in (before[::-1], after)
    )
    said = left[::-1] + right
    return bool(left and right) and left[0] not in REPEATS and not (len(said) <= 3 and said[-2] in ("oh", "o"))


def write_numbers_across(before: list[Token], after: list[Token]) -> list[Token]:
    """Write the tokens on both sides of a pause. A number goes on over it, as "twenty, five dollars" does, unless
    it would lengthen a string of digits, or take a piece out of another number, as in "one hundred, two hundred"."""
    apart, together = [*write_numbers(before), *write_numbers(after)], list(write_numbers(before + after))
    whole = {token.end for token in together} <= {token.end for token in apart}
    return together if whole and not digits_meet(before, after) else apart
