"""The rules that every grammar may use, and whose values come in the final."""

from functools import cache

from streamasr.language.grammar.jsgf import Expansion, Parser
from streamasr.text.english import numerals

NUMBER, TEXT = "NUMBER", "TEXT"
NUMBERS = """
<NUMBER> = [minus] (zero | <millions> | <thousands> | <hundreds> | <tens> hundred [[and] <tens>]) [point <digit>+];
<millions> = (<hundreds> | a) million [<thousands> | [and] <hundreds>];
<thousands> = (<hundreds> | a) thousand [[and] <hundreds>];
<hundreds> = <tens> | (<units> | a) hundred [[and] <tens>];
<tens> = <units> | ten | eleven | twelve | thirteen | fourteen | fifteen | sixteen | seventeen | eighteen | nineteen
       | (twenty | thirty | forty | fifty | sixty | seventy | eighty | ninety) [<units>];
<units> = one | two | three | four | five | six | seven | eight | nine;
<digit> = zero | oh | <units>;
"""


@cache
def number_rules() -> dict[str, Expansion]:
    return Parser(NUMBERS, "<NUMBER>").source().rules


def number_value(words: list[str]) -> int | float:
    """words: a sentence of <NUMBER>."""
    said, _, decimals = " ".join(words).removeprefix("minus ").partition(" point ")
    whole, digits = numerals.integer(said.split()) or 0, "".join(numerals.DIGITS[word] for word in decimals.split())
    value = float(f"{whole}.{digits}") if digits else whole
    return -value if words[0] == "minus" else value
