"""Words that have one spelling, whatever the model wrote."""

import re

from streamasr.text.english.cues import DETERMINERS, MONTHS, PREPOSITIONS, WEEKDAYS
from streamasr.text.forms import Form, write_forms
from streamasr.text.tokens import Token

PROPER = ["I", "I'm", "I'd", "I'll", "I've", *f"{WEEKDAYS}|{MONTHS}".title().split("|")]
ACRONYMS = "OK PDF CEO CFO CTO API URL USB HTML SQL CPU GPU FAQ USA UK TV MRI"
NAMES = {name.lower(): name for name in [*PROPER, *ACRONYMS.split()] if name not in ("March", "May", "August")}
NAMES |= {"mister": "Mr.", "mr": "Mr.", "missus": "Mrs.", "mrs": "Mrs.", "dr": "Dr."}
NO_SUBJECT = f"{PREPOSITIONS}|dear|hello|hi|ask|asked|tell|told|thank|met|said|is|was|(?:mister|mr\\.?) and"
"""After these, "misses" is no verb, but a model's spelling of the title."""
BEFORE_TO = "from|day|night|morning|dawn|dusk|turn(?:s|ed|ing)?|way|close|compared?|prefer|(?:switch|chang|mov|set)\\w*"
"""After these, "to day" may be two words."""


def closed_up(match: re.Match[str]) -> str:
    return match[0].replace(" ", "")


FORMS = [
    Form(r"doctor(?= (?-i:[A-Z][a-z]))", lambda _: "Dr.", rf"^(?!.*\b(?:{DETERMINERS}) (?:\w+ )?<)"),
    Form(r"misses(?=\.? (?-i:[A-Z][a-z]))", lambda _: "Mrs.", rf"(?:^|\b(?:{NO_SUBJECT}),? )<"),
    Form("to morrow", closed_up),
    Form("to (?:day|night)(?=[.,?!]|$)", closed_up, rf"^(?!.*\b(?:{BEFORE_TO})\b.*<)"),
]


def write_names(tokens: list[Token]) -> list[Token]:
    tokens = write_forms(tokens, FORMS)
    return [token._replace(text=name, form=name) if (name := NAMES.get(token.word)) else token for token in tokens]
