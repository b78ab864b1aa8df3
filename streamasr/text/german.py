"""The rules of written German."""

from streamasr.text.plain_numbers import Numbers

DOUBTFUL = [
    r"\w (?-i:<Elf>)",  # A team.
    r"\b(?:paar|einige|mehrere|viele|etliche) <",  # "Ein paar hunderttausend".
]
NUMBERS = Numbers(
    code="de",
    scales=("million", "millionen", "milliarde", "milliarden", "billion", "billionen"),
    vague=("hundert", "tausend", "hunderttausend"),
    links=("bis", "oder", "und"),
    point="komma",
    doubtful="|".join(DOUBTFUL),
)
