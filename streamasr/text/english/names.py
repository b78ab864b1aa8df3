"""Words that have one spelling, whatever the model wrote."""

from streamasr.text.english.cues import DETERMINERS, MONTHS, WEEKDAYS
from streamasr.text.forms import Form, write_forms
from streamasr.text.tokens import Token

PROPER = ["I", "I'm", "I'd", "I'll", "I've", *f"{WEEKDAYS}|{MONTHS}".title().split("|")]
ACRONYMS = "OK PDF CEO CFO CTO API URL USB HTML SQL CPU GPU FAQ USA UK TV MRI"
NAMES = {name.lower(): name for name in [*PROPER, *ACRONYMS.split()] if name not in ("March", "May", "August")}
NAMES |= {"mister": "Mr.", "mr": "Mr.", "missus": "Mrs.", "mrs": "Mrs.", "dr": "Dr."}
FORMS = [
    Form(r"doctor(?= (?-i:[A-Z][a-z]))", lambda _: "Dr.", rf"^(?!.*\b(?:{DETERMINERS}) (?:\w+ )?<)"),
    Form("to morrow", lambda match: match[0].replace(" ", "")),
]


def write_names(tokens: list[Token]) -> list[Token]:
    tokens = write_forms(tokens, FORMS)
    return [token._replace(text=name, form=name) if (name := NAMES.get(token.word)) else token for token in tokens]
