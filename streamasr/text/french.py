"""The rules of written French."""

from streamasr.text.plain_numbers import Numbers

DOUBTFUL = [
    r"\bentre <[^>]* et [^>]*>(?! et )",  # 21, or 20 and 1.
    r"\bpour <cent",  # A percentage, and then another number.
]
NUMBERS = Numbers(
    code="fr",
    scales=("million", "millions", "milliard", "milliards"),
    vague=("cent", "cents", "mille", "mil"),
    links=("à", "ou", "et"),
    point="virgule",
    doubtful="|".join(DOUBTFUL),
    compound=r"(?:vingt|\w+[ae]nte) et (?:une?|onze|unième|onzième)",
)
