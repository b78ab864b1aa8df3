"""Which readings a number can have in its sentence."""

import re
from typing import NamedTuple

from streamasr.text.english import numerals as read
from streamasr.text.english.numerals import Reading, Words

MONTHS = "january|february|march|april|may|june|july|august|september|october|november|december"
WEEKDAYS = "monday|tuesday|wednesday|thursday|friday|saturday|sunday"
DAY = f"{WEEKDAYS}|today|tomorrow|tonight|yesterday|morning|afternoon|evening"
NUMBER = "|".join(read.SMALL)
END = r"(?:[.,?!:]|$)"

DEFINITE = "the|my|your|his|her|its|our|their"
DETERMINERS = f"{DEFINITE}|a|an|this|that|these|those|each|every|any|some|no"
DURING = "of|by|from|until|till|since|before|after|between|during"
PREPOSITIONS = f"{DURING}|on|in|at|to|for|with|about|near|over|under|along|across"
LITTLE_WORDS = f"{DETERMINERS}|{PREPOSITIONS}|and|or|but|as|is|are|was|were|be|been|here|there|up|down|out|off"
LITTLE_WORDS += "|i|me|you|he|him|she|it|we|us|they|them"

METRIC = r"(?:kilo|centi|milli|micro|nano)?(?:met(?:er|re)|gram|lit(?:er|re))"
METRIC += r"|(?:kilo|mega|giga|tera)?(?:byte|watt|hertz)"
MEASURE = rf"(?:{METRIC}|(?:milli|micro|nano)second|inch|inches|ounce|gallon|kilo|volt|amp|degree|cent|pence"
MEASURE += "|mm|cm|km|mg|kg|ml|kb|mb|gb|tb|mph)s?"
SIZE = rf"(?:{METRIC}|inch|foot|mile|pound|ounce|gallon|minute|hour|day|week|month|year(?: old)?|page|dollar|euro|cent)"
COUNTED = rf"(?:{SIZE}s?|seconds|times|people|feet|men|women|children)"
PLURAL = r"(?-i:(?!(?:works|suits|sounds|seems|perhaps|always)\b)[a-z]{2,}[^\Waius]s)"
LABEL = "chapter|page|room|version|step|figure|table|section|gate|platform|apartment|suite|unit|level|line|item|issue"
LABEL += "|ticket|flight|route|highway|extension|port|error|box|number|code|pin|volume|episode|phase|seat|invoice"
STREET = rf"(?:(?!(?:{LITTLE_WORDS})\b)\w+ ){{1,3}}"
STREET += r"(?:street|avenue|road|boulevard|(?-i:Lane|Drive|Way|Court|Place|Square|Terrace|Close|St|Ave))\b"
PHONE = "call|(?:tele)?phone|mobile|cell|fax|dial|ring|text|reach|(?:my|his|her|our) number"
HALF_DAY = r"(?:(?-i:AM)|am(?! i\b)|a\.m|p\.?m)\b"

MONEY = r"cost\w*|pric\w+|pa(?:y|ys|id)|charg\w+|owes?|sell\w*|sold|buy|bought|spen[dt]|worth|fee|rent|total|fare|bill"
MONEY += r"|c[ao]mes? to|got (?:it|them)"
PRICE = rf"\b(?:{MONEY})(?: (?:me|you|us|him|her|them|it|is|was|at|for|of|only|about|just))*"
LEVEL = r"weigh\w*|pressure|rate|pulse|temperature|fever|sugar|scor\w+|speed|rose|rise|fell|dropped|\w+creased?|stock"
LEVEL += r"|shares|trad\w+|valued|look\w*|lives?|living"
EVENT = rf"{DAY}|meet\w*|appointment|call|lunch|dinner|breakfast|train|bus|flight|station|arriv\w+|leav\w+|start\w*"
EVENT += r"|begin\w*|finish\w*|open\w*|alarm|back|home|ready|free|done|(?:be|get|got) (?:there|here)|w[ao]ke|schedul\w+"

# "May" and "march" are verbs too.
MONTH = rf"(?:(?:^|\b(?:{DURING}|on|to|for|is|was|and|due|dated|{WEEKDAYS}),? )(?:may|march)|\b(?-i:May|March)"
MONTH += rf"|\b(?!may|march)(?:{MONTHS}))"


class Cue(NamedTuple):
    """`pattern` is sought in the sentence, where # stands for the number. `only`: no later cue can apply."""

    pattern: str
    readings: tuple[Reading, ...]
    only: bool = False


ANYWHERE = read.prose, read.digits_or_phone, read.dotted, read.decade
CUES = [
    # Days, and other ordinals. With no "the", "twenty first class tickets" may be twenty tickets.
    Cue(rf"(?<!\ba )# of (?:{MONTHS})\b", (read.ordinal,)),
    Cue(rf"(?<!\bin ){MONTH} (?:the )?#", (read.ordinal, read.day_and_year)),
    Cue(rf"\b(?:{DEFINITE}) #(?:{END}| (?:of|at|floor|birthday)\b)|# (?:street|avenue|century)\b", (read.rank,)),
    Cue(rf"(?:\b(?:{DEFINITE}|came|finished|ranked)|'s) #", (read.rank, read.seconds)),
    # Amounts.
    Cue(r"# (?:some|odd|plus|or so|or more) (?:hundred|thousand|\w+illion)\b", (), only=True),
    Cue(rf"\ba (?:dollar|euro|pound) #{END}", (), only=True),
    Cue(r"# (?:dollar|euro|pound) (?:bills|notes|coins)\b", (read.quantity, read.counted), only=True),
    Cue(r"# (?:dollars?|euros?|per ?cent)\b", (read.quantity,)),
    Cue(rf"{PRICE} # pounds?\b(?! of)|# pounds? (?:and )?(?:\w+ ){{1,2}}pence", (read.quantity,)),
    Cue(rf"# {MEASURE}\b", (read.amount, read.hundred_odd, read.fraction)),
    Cue(rf"# (?:year old|foot (?:{NUMBER})|out of ten)\b|\d (?:foot|out of) #", (read.whole,)),
    Cue(rf"# {COUNTED}\b", (read.prose,)),
    Cue(rf"(?<!\ba )(?<!\ban )# {SIZE} (?:\w+ )?\w+s\b", (read.counted,)),
    Cue(rf"# (?:{COUNTED}|{MEASURE}|per ?cent)\b", (), only=True),
    Cue(rf"# (?:{HALF_DAY}|o'? ?clock\b)", (read.hour, read.clock), only=True),
    # Dates.
    Cue(rf"\b(?:on|{WEEKDAYS}),? (?:{MONTHS}) #|{MONTH} #{END}", (read.day,)),
    Cue(rf"\b(?:{MONTHS})(?: (?:the )?\d\w*)?,? #", (read.year,)),
    Cue(r"\b(?:in|year) #", (read.any_year,)),
    # Numbers that name something.
    Cue(rf"(?:^|\b(?:at|is|to) )# (?-i:(?=[A-Z])){STREET}", (read.whole,)),
    Cue(rf"# {STREET}|# over (?:{NUMBER})\b", (read.long_code,)),
    Cue(rf"\b(?:{PHONE})\b.*#", (read.phone,)),
    Cue(r"\b(?:version|release|v) #", (read.version,)),
    Cue(rf"(?:^|, |\b(?:{PREPOSITIONS}|and|is|see|read) |(?-i:\b(?=[A-Z])))(?:{LABEL})s?(?: [b-h])? #", (read.whole,)),
    Cue(r"\b(?:q|mp|version) #|# d\b", (read.whole,)),
    Cue(rf"(?<!\ba )(?<!\bthe )\b(?:{LABEL})s?(?: [b-h]| (?-i:[A-Z]{{2}}))? #", (read.long_code,)),
    Cue(r"\b(?:number|code|pin|extension) (?:is|was) #", (read.long_code,)),
    # Times and years. "Two forty five" is a time only where it can be no price or level.
    Cue(r"\bsince #", (read.year, read.clock)),
    Cue(rf"\b(?:{DEFINITE}) #", (read.year,)),
    Cue(rf"{PRICE} #|# (?:each|apiece|per|an? (?:{SIZE}|share|head|night)|{PLURAL})\b", ANYWHERE, only=True),
    Cue(rf"\b(?:{MONEY}|{LEVEL})\b(?: \S+){{0,4}} #", (*ANYWHERE, read.year), only=True),
    Cue(r"\bat #", (read.timetable, read.year)),
    Cue(r"(?:\b(?:until|till|before|after|(?:it is|it's) now|time is(?: now)?)|:\d\d,?(?: and| or)?) #", (read.clock,)),
    Cue(rf"\b(?:{EVENT})\b.* (?:by|from|around|about|between|to|for) #|\b(?:{DAY}),? #", (read.clock,)),
    Cue(rf"# (?:(?:in the|this|on|next) )?(?:{DAY}|sharp)\b", (read.clock,)),
    Cue(rf"\b(?:{DURING}|early|late|mid|spring|summer|autumn|fall|winter|\d{{4}} and) #", (read.year,)),
    Cue("#", (*ANYWHERE, read.lone_year)),
]


NO_NUMBERS = {
    "a ": r"\b(?:half|quarters?|thirds?)(?: of)? #|# (?:dollar|euro|pound|year|mile|foot|page)\b",
    "one point ": rf"\bat # (?!(?:per ?cent|{MEASURE}|dollars|euros)\b)",
}
"""Beginnings that are no number there: "half a million", "a hundred dollar bill", "at one point two of us left"."""


def reading(words: Words, sentence: str) -> str | None:
    """Return the one way to write `words`, by the first cue that has any. With none, or several, return None."""
    said = " ".join(words)
    if any(said.startswith(start) and re.search(where, sentence, re.IGNORECASE) for start, where in NO_NUMBERS.items()):
        return None
    for cue in CUES:
        if re.search(cue.pattern, sentence, re.IGNORECASE):
            texts = {text for read_as in cue.readings if (text := read_as(words))}
            if texts or cue.only:
                return texts.pop() if len(texts) == 1 else None
    return None
