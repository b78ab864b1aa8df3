"""Commands that act rather than write. Each must be a whole utterance, so that none fires inside a sentence."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from text_to_num import alpha2digit

from streamasr.dictation.keys import ALIASES, MODIFIERS, Chord, parse_chord
from streamasr.dictation.phrasebook import Action, phrasebook
from streamasr.dictation.spelling import ALPHABET, LETTERS
from streamasr.errors import StreamasrError
from streamasr.text.spoken import folded, spoken_words

WAKE = "wake up"
MAX_TIMES = 50
COUNT = r"(?P<count>\d\d?|won|to|too|for)"
DELETE = re.compile(rf"delete (?:the )?(?:last |previous )?(?:{COUNT} |a )?words?")
PRESS = re.compile(rf"press (?P<keys>.+?)(?: {COUNT} times)?")
CHOOSE = re.compile(rf"(?:(?:choose|chose|pick|select) )?(?:number )?{COUNT}")
Verb = Literal["replace", "insert", "delete", "correct", "capital", "upper", "lower"]
VERBS: dict[str, Verb] = {
    "replace": "replace",
    "insert": "insert",
    "delete": "delete",
    "correct": "correct",
    "capitalise": "capital",
    "capitalize": "capital",
    "uppercase": "upper",
    "upper case": "upper",
    "lowercase": "lower",
    "lower case": "lower",
}
OF_THE_LATEST: dict[str, Verb] = {"cap that": "capital", "all caps that": "upper", "no caps that": "lower"}
LINKS: dict[Verb, tuple[str, ...]] = {"replace": ("with",), "insert": ("after", "before")}
OPENERS = {"press", "spell", *(phrase.split()[0] for phrase in VERBS)}
"""The first words of the commands that can be long."""
MAX_TARGET = 12


class Command(NamedTuple):
    kind: Action | Literal["delete", "press", "choose"]
    number: int = 1
    chords: tuple[Chord, ...] = ()


class Correction(NamedTuple):
    """Which of the utterance's words name the text to change, and which are new. `link` is the word between them."""

    verb: Verb
    target: slice
    new: slice = slice(0, 0)
    link: str = ""


def is_english(language: str) -> bool:
    return language in ("", "en")


def favoured(language: str) -> list[str]:
    """Return the phrases that the search should lean towards. The verbs of corrections are not among them, or
    "replaced" would be heard as "replace"."""
    spelling = ["spell capital", *ALPHABET] if is_english(language) else []
    return [*phrasebook(language).favoured, *spelling]


def count_in(match: re.Match[str]) -> int:
    count = match["count"] or "1"
    return min(MAX_TIMES, {"won": 1, "to": 2, "too": 2, "for": 4}.get(count) or int(count))


def corrections(words: Sequence[str], language: str) -> Iterator[Correction]:
    """Yield each way in which the words can be read as one. "With" may be said more than once."""
    if not is_english(language):
        return
    if verb := OF_THE_LATEST.get(" ".join(words)):
        yield Correction(verb, slice(len(words) - 1, len(words)))
    for phrase, verb in VERBS.items():
        first = len(phrase.split())
        if " ".join(words[:first]) != phrase:
            continue
        if verb not in LINKS and 0 < len(words) - first <= MAX_TARGET:
            yield Correction(verb, slice(first, len(words)))
        for at in range(first + 1, len(words) - 1):
            left, right = slice(first, at), slice(at + 1, len(words))
            target, new = (left, right) if verb == "replace" else (right, left)
            if words[at] in LINKS.get(verb, ()) and len(words[target]) <= MAX_TARGET:
                yield Correction(verb, target, new, words[at])


class Commands:
    """own: the user's phrases, each with the chords that it presses, such as "ctrl+a ctrl+c". They are obeyed in
    any language."""

    def __init__(self, own: Mapping[str, str]) -> None:
        self._own = {
            " ".join(spoken_words(phrase)): Command("press", chords=tuple(map(parse_chord, chords.split())))
            for phrase, chords in own.items()
        }

    def find(self, words: Sequence[str], language: str) -> Command | None:
        phrase = folded(" ".join(words))
        if command := self._own.get(phrase):
            return command
        if action := phrasebook(language).actions.get(phrase):
            return Command(action)
        if not is_english(language):
            return None
        said = alpha2digit(phrase, "en", 0)
        if match := DELETE.fullmatch(said):
            return Command("delete", count_in(match))
        if match := CHOOSE.fullmatch(said):
            return Command("choose", count_in(match))
        if match := PRESS.fullmatch(said):
            names = [ALIASES.get(name, name) for name in match["keys"].split() if name not in ("arrow", "key", "the")]
            key = "".join(name for name in names if name not in MODIFIERS)
            try:
                chord = parse_chord("+".join([*(name for name in names if name in MODIFIERS), LETTERS.get(key, key)]))
            except StreamasrError:
                return None
            return Command("press", count_in(match), (chord,))
        return None
