"""E-mail and web addresses, and the names of files. A model may write a spoken "dot" as a word, a dot or a stop."""

import re

from streamasr.text.english.cues import END, LITTLE_WORDS
from streamasr.text.forms import Form, write_forms
from streamasr.text.tokens import Token

DOMAINS = "com|org|edu|gov|net|io|dev|app|info|biz|ai|co|uk|eu|de|fr|es|nl|ch|ca|au|nz|ie|jp|tv"
EXTENSIONS = "txt|md|pdf|docx?|xlsx?|pptx?|csv|tsv|json|ya?ml|toml|xml|html?|css|js|ts|py|rs|cpp|java|sh|sql|ini|cfg"
EXTENSIONS += "|conf|log|zip|tar|gz|exe|png|jpe?g|gif|svg|wav|flac|mp[34]"
VERBS = (
    r"use[sd]?|using|open|edit|see|visit|look|work|shop|apply|register|start|learn|not|new|available|online|more|home"
)
ROLES = "sales|info|support|help|admin|contact|hello|office|billing|jobs|press|team|security"
MAIL = r"e?mail\w*|address|write|wrote|send|sent|forward|reply|contact|reach|message|cc|copy|invite"

DOT = r"(?:\.? dot\.? |\.(?=\w)|\. (?=(?:com|org|edu|gov)\b))"
PART = r"[a-z\d]{1,63}"
NAME = rf"{PART}(?:(?:{DOT}| underscore |_){PART}){{0,6}}"
NO_WORD = rf"(?!(?:{LITTLE_WORDS}|{VERBS}|dot|slash)[. ]* (?!underscore))"
"""No name begins with these, as in "the dot com years" and "find us at"."""
HOST = rf"{NO_WORD}{NAME}{DOT}(?:{DOMAINS})"
SLASH = r"(?: (?:forward )?slash |/slash |/ ?)"
PATH = rf"(?:{SLASH}{NAME}){{0,8}}"
SPOKEN = {r" colon slash slash ": "://", SLASH: "/", DOT: ".", " underscore ": "_", " at ": "@"}

RECIPIENT = [
    rf"\b(?:{MAIL})\b.*(?:\b(?:to|at|is|on|or|and|from)|[,:]) <",
    r"\b(?:e?mail|contact|cc|copy) <",
    rf"(?:^<|(?<!\bthe )(?<!our )<(?:{ROLES}) ).*>{END}",
    rf"<{PART}(?:{DOT}| underscore |_)(?!(?:{EXTENSIONS}) )",
    rf"(?:^|\b(?:{LITTLE_WORDS}|it's) )<\w+ at (?:gmail|hotmail|outlook|yahoo|icloud)\b",
]
"""Where "x at example.org" is a mailbox, and not something that is on a site."""


def address(match: re.Match[str]) -> str:
    """What the model wrote as one word keeps its capitals, as README.md does."""
    text = match[0].lower() if " " in match[0] else match[0]
    for spoken, sign in SPOKEN.items():
        text = re.sub(spoken, sign, text)
    return text


FORMS = [
    Form(rf"{NO_WORD}{NAME} at (?!www){HOST}(?!{SLASH}|{DOT}\w)", address, "|".join(RECIPIENT)),
    Form(rf"(?:https? colon slash slash )?{HOST}{PATH}", address, r">(?! (?:boom|bubble|crash|era|compan\w+)\b)"),
    Form(rf"{NO_WORD}{NAME}{DOT}(?:{EXTENSIONS})", address),
]


def write_addresses(tokens: list[Token]) -> list[Token]:
    return write_forms(tokens, FORMS, fixed=True)
