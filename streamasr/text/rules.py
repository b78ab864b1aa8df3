"""The part of writing that needs no model: the user's replacements, and then the rules of the language."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import NamedTuple

from streamasr.text import french, german, italian, spanish
from streamasr.text.english.addresses import write_addresses
from streamasr.text.english.fillers import drop_fillers
from streamasr.text.english.letters import write_letters
from streamasr.text.english.names import write_names
from streamasr.text.english.numbers import write_numbers
from streamasr.text.english.signs import write_signs
from streamasr.text.figures import NO_FIGURES, Figures
from streamasr.text.plain_numbers import write_plain_numbers
from streamasr.text.tokens import Replacements, Token, merged, with_figures, without

PLAIN_NUMBERS = {language.NUMBERS.code: language.NUMBERS for language in (french, german, italian, spanish)}


class TextSettings(NamedTuple):
    punctuation: bool = True
    capitals: bool = True
    numbers: bool = True
    drop_fillers: bool = True


class Rules:
    def __init__(self, settings: TextSettings, replacements: Mapping[str, str]) -> None:
        self.settings, self._replacements = settings, Replacements(replacements)
        self.language = "en"

    def for_language(self, language: str) -> Rules:
        rules = copy(self)
        rules.language = language
        return rules

    def tokens(self, words: Sequence[str], pause: int = 0) -> list[Token]:
        """Apply the rules to words that have no capitals or marks."""
        return self.apply([Token(word, at, at + 1, form=word) for at, word in enumerate(words)], pause)

    def apply(self, heard: Sequence[Token], pause: int = 0, figures: Figures = NO_FIGURES) -> list[Token]:
        """heard: a token for each word. pause: how many of them belong to an earlier utterance."""
        tokens = [
            merged(heard[found.first : found.end], found.text, fixed=True) if found.fixed else heard[found.first]
            for found in self._replacements.tokens([token.text for token in heard])
        ]
        tokens = without(tokens, {at for at, token in enumerate(tokens) if not token.text})
        if self.language == "en":
            return self._english(tokens, pause, figures)
        if self.settings.numbers and self.language in PLAIN_NUMBERS:
            return write_plain_numbers(tokens, PLAIN_NUMBERS[self.language])
        return tokens

    def _english(self, tokens: list[Token], pause: int, figures: Figures) -> list[Token]:
        if self.settings.drop_fillers:
            tokens = drop_fillers(tokens)
        if self.settings.numbers:
            tokens = write_numbers(write_letters(with_figures(tokens, figures.compound)), pause)
            tokens = with_figures(write_addresses(write_signs(tokens)), figures.plain)
        return write_names(tokens) if self.settings.capitals else tokens
