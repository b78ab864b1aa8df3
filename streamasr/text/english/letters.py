"""Letters that are said one by one, as an acronym."""

import re

from streamasr.text.english.cues import END
from streamasr.text.forms import Form, write_forms
from streamasr.text.tokens import Token

KNOWN = "AI AM API CIA FBI GPA ID IP IQ IT IV MBA MRI UI USA VIP"
"""These begin or end with a letter that is also a word."""
AFTER_A = "CD CEO CFO CPU CSV CT CV DVD GP PC PDF PHD TV UK URL US USB VPN"
AMPERSANDS = "r and [bd]|[mq] and a(?! (?:few|lot|little|bit|couple)\\b)|s and p|p and l|(?:(?-i:AT)|a t) and t"
INNER_STOP = r"\.(?= (?-i:[a-z])|[,?!:])"
"""The stop of an abbreviation, in a sentence that goes on or has another mark."""


def spelled(acronyms: str) -> str:
    return "(?:" + "|".join(map(" ".join, acronyms.split())) + r")\b(?!')"


def acronym(match: re.Match[str]) -> str:
    letters = re.sub(r"\W", "", match[0]).upper()
    return {"EG": "e.g.", "IE": "i.e."}.get(letters, letters)


LETTER, ARTICLE = r"[b-hj-z]", r"(?-i:a [A-Z])"
FIRST = rf"(?:{LETTER}|(?:i|(?!{ARTICLE}|a {spelled(AFTER_A)})a)(?= {LETTER} [a-z]\b))"
LAST = rf"(?:{LETTER}|(?-i:A)|[ai](?={END}))"
"""At either end, "a" and "I" are mostly words: "a C T scan", "the C F O I met"."""
STUTTER = r"(?-i:(?P<letter>[a-z]) (?P=letter)\b(?! [a-z]\b))|o o\b"
FORMS = [
    Form(AMPERSANDS, lambda match: match[0].upper().replace(" AND ", "&").replace(" ", "")),
    Form("c plus plus", lambda _: "C++"),
    # Before a capital, letters with stops may be someone's initials.
    Form(rf"(?:[a-z]\. ?){{2,20}}[a-z](?:{INNER_STOP})?", acronym, r"\b(?:the|an?) <"),
    Form(rf"(?:[a-z]\. ?){{2,20}}[a-z](?:{INNER_STOP}|(?!\. ))|[a-z]\. [a-z](?:{INNER_STOP}|(?=\.$))", acronym),
    Form(
        rf"(?!{ARTICLE}){spelled(KNOWN)}(?! {LETTER}\b)|i e|(?!{STUTTER}){FIRST}(?: (?!{ARTICLE})[a-z]){{0,30}} {LAST}",
        acronym,
    ),
]


def write_letters(tokens: list[Token]) -> list[Token]:
    return write_forms(tokens, FORMS)
