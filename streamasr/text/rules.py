"""The part of writing that needs no model: replacements, fillers, numbers, and words with one spelling."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import NamedTuple

from streamasr.text.english.numbers import write_numbers, write_numbers_across
from streamasr.text.style import Style
from streamasr.text.tokens import Replacements, Token

FILLERS = {"uh", "um", "uhm", "umm", "er", "erm", "hmm", "hm", "mm", "mmm"}
NAMES = "I I'm I'd I'll I've Monday Tuesday Wednesday Thursday Friday Saturday Sunday January February April June"
NAMES += " July September October November December"
CAPITALISED = {name.lower(): name for name in NAMES.split()}
CAPITALISED |= {"mister": "Mr.", "mr": "Mr.", "missus": "Mrs.", "mrs": "Mrs.", "dr": "Dr.", "ok": "OK"}


class TextSettings(NamedTuple):
    punctuation: bool = True
    capitals: bool = True
    numbers: bool = True
    drop_fillers: bool = True


class Rules:
    def __init__(self, settings: TextSettings, replacements: Mapping[str, str]) -> None:
        self.settings, self._replacements = settings, Replacements(replacements)
        self._english = True

    def for_language(self, language: str) -> "Rules":
        """Fillers, numbers and the words with one spelling are English ones."""
        rules = copy(self)
        rules._english = language == "en"
        return rules

    def tokens(self, words: Sequence[str], pause: int = 0) -> list[Token]:
        """pause: how many of the words belong to an earlier utterance."""
        settings, tokens = self.settings, [token for token in self._replacements.tokens(words) if token.text]
        if not self._english:
            return tokens
        if settings.drop_fillers:
            tokens = [token for token in tokens if token.fixed or token.text not in FILLERS]
        if settings.numbers:
            cut = sum(token.first < pause for token in tokens)
            tokens = write_numbers_across(tokens[:cut], tokens[cut:]) if cut else list(write_numbers(tokens))
        if settings.capitals:
            tokens = [t if t.fixed else t._replace(text=CAPITALISED.get(t.text, t.text)) for t in tokens]
        return tokens

    def write(self, words: Sequence[str], styles: Sequence[Style], pause: int = 0) -> list[str]:
        """Return an entry for each word: a token stands at its first word, and the others are empty."""
        written = [""] * len(words)
        for token in self.tokens(words, pause):
            capital = styles[token.first].capital and self.settings.capitals
            mark = styles[token.end - 1].mark if self.settings.punctuation else ""
            written[token.first] = Style(capital, mark).apply(token.text)
        return written
