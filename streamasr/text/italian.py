"""The rules of written Italian."""

from streamasr.text.plain_numbers import Numbers

DOUBTFUL = [
    r"<venti>(?! (?:euro|dollari|anni|mesi|giorni|ore|minuti|secondi|\w*metri|\w*grammi|gradi|persone|per cento)\b)",
    r"<sei (?!virgola|mili)",  # "Venti" are also winds, and "sei" is also "you are".
]
NUMBERS = Numbers(
    code="it",
    scales=("milione", "milioni", "miliardo", "miliardi"),
    vague=("cento", "mille", "mila"),
    links=("a", "o", "e"),
    point="virgola",
    doubtful="|".join(DOUBTFUL),
)
