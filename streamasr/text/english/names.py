"""Words that have one spelling, whatever the model wrote."""

from streamasr.text.english.cues import MONTHS, WEEKDAYS
from streamasr.text.tokens import Token

PROPER = ["I", "I'm", "I'd", "I'll", "I've", *f"{WEEKDAYS}|{MONTHS}".title().split("|")]
ACRONYMS = "OK PDF CEO CFO CTO API URL USB HTML SQL CPU GPU FAQ USA UK TV MRI"
NAMES = {name.lower(): name for name in [*PROPER, *ACRONYMS.split()] if name not in ("March", "May", "August")}
NAMES |= {"mister": "Mr.", "mr": "Mr.", "missus": "Mrs.", "mrs": "Mrs.", "dr": "Dr."}


def write_names(tokens: list[Token]) -> list[Token]:
    return [token._replace(text=name, form=name) if (name := NAMES.get(token.word)) else token for token in tokens]
