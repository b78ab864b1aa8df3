"""The words on which an English sentence does not end."""

import re
from collections.abc import Sequence

from streamasr.text.english.fillers import FILLERS

NEVER = re.compile(
    r"a|an|the|and|but|or|nor|because|if|than|although|unless|whether|whose|my|your|our|their|its|every|very"
    r"|i|i'm|i'd|i'll|i've|we're|we'll|they're|it's|there's|mister|mr|mrs|dr"
)
PREPOSITION = re.compile("of|to|at|for|from|with|into|as|upon|between|towards?")
"""A question may well end on one."""


def dangles(words: Sequence[str], asks: bool) -> bool:
    last = words[-1]
    return last in FILLERS or bool(NEVER.fullmatch(last) or (PREPOSITION.fullmatch(last) and not asks))
