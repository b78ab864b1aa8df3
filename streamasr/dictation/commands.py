"""Commands that act rather than write. Each must be a whole utterance, so that none fires inside a sentence."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from text_to_num import alpha2digit

from streamasr.dictation.keys import ALIASES, MODIFIERS, Chord, parse_chord
from streamasr.dictation.spelling import LETTERS
from streamasr.errors import StreamasrError
from streamasr.text.spoken import spoken_words

WAKE = "wake up"
MAX_TIMES = 50
Kind = Literal["scratch", "delete", "press", "sleep", "spell", "prose"]


class Command(NamedTuple):
    kind: Kind
    times: int = 1
    chords: tuple[Chord, ...] = ()


BUILT_IN = {
    **dict.fromkeys(["scratch that", "delete that"], Command("scratch")),
    **dict.fromkeys(["start spelling", "spelling mode"], Command("spell")),
    "stop spelling": Command("prose"),
    "go to sleep": Command("sleep"),
}
COUNT = r"(?P<count>\d\d?|to|too|for)"
DELETE = re.compile(rf"delete (?:the )?(?:last |previous )?(?:{COUNT} |a )?words?")
PRESS = re.compile(rf"press (?P<keys>.+?)(?: {COUNT} times)?")


def times(match: re.Match[str]) -> int:
    count = match["count"] or "1"
    return min(MAX_TIMES, {"to": 2, "too": 2, "for": 4}.get(count) or int(count))


class Commands:
    """own: the user's phrases, each with the chords that it presses, such as "ctrl+a ctrl+c"."""

    def __init__(self, own: Mapping[str, str]) -> None:
        self._phrases = BUILT_IN | {
            " ".join(spoken_words(phrase)): Command("press", chords=tuple(map(parse_chord, chords.split())))
            for phrase, chords in own.items()
        }

    def find(self, words: list[str]) -> Command | None:
        if command := self._phrases.get(" ".join(words)):
            return command
        said = alpha2digit(" ".join(words), "en", 0)
        if match := DELETE.fullmatch(said):
            return Command("delete", times(match))
        if match := PRESS.fullmatch(said):
            names = [ALIASES.get(name, name) for name in match["keys"].split() if name not in ("arrow", "key", "the")]
            key = "".join(name for name in names if name not in MODIFIERS)
            try:
                chord = parse_chord("+".join([*(name for name in names if name in MODIFIERS), LETTERS.get(key, key)]))
            except StreamasrError:
                return None
            return Command("press", times(match), (chord,))
        return None
