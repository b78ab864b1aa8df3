"""How one word is set: its capital and the mark after it."""

import re
from typing import NamedTuple

STOPS = ".", "?"


class Style(NamedTuple):
    capital: bool = False
    mark: str = ""

    def apply(self, word: str) -> str:
        """A word such as iPhone or an e-mail address keeps its case. One such as Mr. gets no second stop."""
        if self.capital and word.islower() and not re.search(r"\w[.@/_]\w", word):
            word = word[0].upper() + word[1:]
        return word if word.endswith(".") and self.mark == "." else word + self.mark
