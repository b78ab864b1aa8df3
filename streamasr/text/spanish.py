"""The rules of written Spanish."""

from streamasr.text.plain_numbers import Numbers

DOUBTFUL = [
    r"\bentre <[^>]* y [^>]*>(?! y )",  # 35, or 30 and 5.
    r"\bpor <ciento",  # A percentage, and then another number.
]
NUMBERS = Numbers(
    code="es",
    scales=("millón", "millones", "billón", "billones"),
    vague=("cien", "ciento", "cientos", "mil", "miles"),
    links=("a", "o", "u", "y", "punto"),
    point="coma",
    doubtful="|".join(DOUBTFUL),
    compound=r"\w+nta y (?:un[oa]?|dos|tres|cuatro|cinco|seis|siete|ocho|nueve)",
    spellings={"veintiún": "veintiuno"},
)
