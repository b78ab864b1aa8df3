"""How a spelling sounds, roughly, and how alike two sound."""

import re
from functools import lru_cache
from typing import NamedTuple

from jellyfish import metaphone

SILENT = {
    "eigh|eye|(?<=[ae])ig(?=n)": "ai",
    "(?<=[aeiou])gh(?=t|$)|(?<=^t)w(?=o)|(?<=ou)l(?=d)|^h(?=our|onou?r|eir)": "",
}
SILENT |= {"sc(?=[ei])": "s", "^wh(?=ol)": "h", "^one$": "won"}
"""Spellings with letters that are not said, and that Metaphone would read."""
SYLLABLE = re.compile("([aeiouy])[aeiouy]*")


class Sound(NamedTuple):
    letters: str
    consonants: str


@lru_cache(maxsize=1024)
def sound_of(letters: str) -> Sound:
    for spelling, said in SILENT.items():
        letters = re.sub(spelling, said, letters)
    return Sound(letters, re.sub("^[AEIOU]", "A", metaphone(letters)))


def are_homophones(one: str, other: str) -> bool:
    """Metaphone has no vowels, so the first of each syllable must agree too."""
    sounds = sound_of(one), sound_of(other)
    vowels = [SYLLABLE.findall(sound.letters.replace("y", "i").removesuffix("e")) for sound in sounds]
    return bool(sounds[0].consonants) and sounds[0].consonants == sounds[1].consonants and vowels[0] == vowels[1]
