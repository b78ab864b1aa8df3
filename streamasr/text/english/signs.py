"""Sets a number that is in digits together with its sign, as in $5, 5% and 5 PM. No value changes here."""

import re

from streamasr.text.english.cues import HALF_DAY, LABEL, MONTHS, PRICE
from streamasr.text.english.letters import INNER_STOP
from streamasr.text.forms import Form, write_forms
from streamasr.text.tokens import Token

CURRENCIES = {"dollar": "$", "euro": "€", "pound": "£"}
NUMBER = r"\d{1,15}(?:,\d{3}){0,4}"
AMOUNT = rf"(?P<units>{NUMBER})(?P<rest>(?:\.\d+)?(?P<scale> [a-z]+illion|))"
UNIT = r"(?P<unit>dollar|euro)s?"
CENTS = r"(?:,? (?:and )?(?=\d\d? (?:cents?|pence)\b)| (?=\d\d(?:[.,?!]*$|[.,?!] | (?:each|per|an?|for)\b)))"
CENTS += r"(?P<cents>\d\d?)(?: cents?| pence)?"
NO_RANGE = r"^(?!.*(?:(?:^| )\d[\d.,]*(?: \w+illion)? (?:to|or|through)|between \d[\d.,]*(?: \w+illion)? and) <)"
"""In "2 to 3 million dollars", a sign would go with one end only."""
IN_A_DATE = r"> (?:the )?(?:\d+(?:st|nd|rd|th)|(?:\d\d?, )?\d{4})\b|\d(?:st|nd|rd|th) of <|\bon <\w+> \d"


def money(match: re.Match[str]) -> str:
    parts = match.groupdict()
    rest = f".{int(parts['cents']):02}" if "cents" in parts else parts["rest"]
    return f"{CURRENCIES[parts['unit'].lower()]}{int(parts['units'].replace(',', '')):,}{rest}"


def joined(match: re.Match[str]) -> str:
    return match[0].replace(" ", "").upper()


SIGNS = [
    Form(rf"{AMOUNT}(?= (?:and|to) {NUMBER}(?:\.\d+)?(?P=scale) {UNIT}\b)", money, r"\b(?:between|from) <"),
    Form(rf"(?P<units>{NUMBER}) {UNIT}{CENTS}", money, NO_RANGE),
    Form(rf"{AMOUNT} {UNIT}", money, NO_RANGE),
    # Pounds may be a weight.
    Form(rf"(?P<units>{NUMBER}) (?P<unit>pound)s?{CENTS}", money, rf"{PRICE} <|pence>"),
    Form(rf"{AMOUNT} (?P<unit>pound)s?", money, rf"{PRICE} <.*>(?! of\b)"),
    Form(rf"({NUMBER}(?:\.\d+)?) per ?cent", lambda match: f"{match[1]}%"),
    Form(
        rf"(\d\d?(?::\d\d)?)(?: o'clock)? (?=([ap])){HALF_DAY}(?:(?<=\.m){INNER_STOP})?",
        lambda match: f"{match[1]} {match[2].upper()}M",
    ),
    Form(r"plus (\d{9,15})", lambda match: f"+{match[1]}"),
    Form(r"\d+ year old", lambda match: match[0].replace(" ", "-")),
    Form(r"q [1-4]|mp [34]|[23] d|b 12", joined),
    Form(r"[b-h] \d+|\d+ [b-h]", joined, rf"\b(?:{LABEL}) <"),
    Form("may|march|august", lambda match: match[0].title(), IN_A_DATE),
    Form(r"\d\d?(?:st|nd|rd|th)(?= (?:1[7-9]|20)\d\d\b)", lambda match: f"{match[0]},", rf"\b(?:{MONTHS}) (?:the )?<"),
]


def write_signs(tokens: list[Token]) -> list[Token]:
    return write_forms(tokens, SIGNS)
