"""Each language's spoken commands, read from phrasebooks/CODE.toml. en.toml explains the format."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from streamasr.text.spoken import folded
from streamasr.text.tokens import Replacements

FOLDER = files(__package__) / "phrasebooks"
LANGUAGES = sorted(file.name.removesuffix(".toml") for file in FOLDER.iterdir() if file.name.endswith(".toml"))
Role = Literal["mark", "opening", "closing", "break", "case"]
Action = Literal["scratch", "undo", "spell", "prose", "sleep", "remember"]


class Sign(NamedTuple):
    """What a name stands for inside a sentence."""

    role: Role
    text: str


class Contents(Struct, forbid_unknown_fields=True):
    signs: dict[Role, dict[str, str]] = {}
    actions: dict[str, Action] = {}
    as_words: dict[str, list[str]] = {}
    terms: dict[str, str] = {}
    literal: str = ""
    common: str = ""
    greetings: str = ""
    unfavoured: list[str] = []


def over_words(pattern: str) -> re.Pattern[str]:
    """Return the pattern for whole words, without accents. Its case stays, for that of an escape matters."""
    plain = "".join(letter if letter.isascii() else folded(letter) for letter in pattern)
    return re.compile(rf"(?<!\S)(?:{plain})(?!\S)")


class Phrasebook:
    """All its words are folded."""

    def __init__(self, contents: Contents) -> None:
        signs = contents.signs.items()
        self.signs = {folded(name): Sign(role, text) for role, names in signs for name, text in names.items()}
        self.names = Replacements({name: name for name in self.signs})
        self.actions = {folded(phrase): action for phrase, action in contents.actions.items()}
        self.literal = folded(contents.literal)
        self.common, self.greetings = (set(folded(words).split()) for words in (contents.common, contents.greetings))
        unfavoured = set(map(folded, contents.unfavoured))
        self.favoured = [phrase for phrase in (*self.signs, *self.actions) if phrase not in unfavoured]
        terms = {term: f"(?:{'|'.join(words.split())})" for term, words in contents.terms.items()}
        self._as_words = {
            folded(name): [over_words(pattern.format_map(terms)) for pattern in patterns]
            for names, patterns in contents.as_words.items()
            for name in names.split(", ")
        }

    def means_words(self, name: str, context: str) -> bool:
        """context: the words around `name`, with _ in its place."""
        return any(pattern.search(context) for key in ("*", name) for pattern in self._as_words.get(key, []))


@cache
def phrasebook(language: str) -> Phrasebook:
    """A model that names no language speaks English. A language with no phrasebook has no commands."""
    language = language or "en"
    text = (FOLDER / f"{language}.toml").read_text("utf-8") if language in LANGUAGES else ""
    return Phrasebook(msgspec.convert(tomllib.loads(text), Contents))
