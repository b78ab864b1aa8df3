"""Pronouncing dictionaries in CMU's format: a word, then its phones. A second pronunciation may be marked (2)."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from streamasr.errors import StreamasrError
from streamasr.language.lexicon.phones import Pronunciation
from streamasr.textfiles import read_text

MAX_BYTES, MAX_PHONES = 64 << 20, 100
TITLES = {"word", "words", "spelling"}
SEPARATORS = str.maketrans(',;"', "   ")
Dictionary = dict[str, list[Pronunciation]]


def read_entries(path: Path) -> Iterator[tuple[int, str, list[str]]]:
    """Yield each entry's line number, word in lower case, and phones."""
    first = True
    for number, line in enumerate(read_text(path, MAX_BYTES).split("\n"), 1):
        if line.lstrip().startswith((";;", "#")) or not (
            cells := line.partition(" #")[0].translate(SEPARATORS).split()
        ):
            continue
        word = (re.sub(r"\(\d+\)$", "", cells[0]) if cells[0].endswith(")") else cells[0]).lower()
        if not (first and word in TITLES and all(len(cell) > 3 for cell in cells[1:])):
            if not 1 < len(cells) <= MAX_PHONES + 1:
                raise StreamasrError(f"{path}, line {number}: '{word[:80]}' needs 1 to {MAX_PHONES} phones after it")
            yield number, word, cells[1:]
        first = False


def read_dictionary(path: Path, phones: Sequence[str], lenient: bool = False) -> Dictionary:
    """A phone's case and stress digit count only if the model's phones differ by them.

    lenient: leave out an entry with a phone that the model lacks, as a model's own dictionary may have.
    """
    numbers = {name.lower() + stress: number for number, name in enumerate(phones) for stress in ("0", "1", "2", "")}
    numbers |= {name: number for number, name in enumerate(phones)}
    dictionary: Dictionary = {}
    for number, word, names in read_entries(path):
        try:
            said = tuple([numbers[name if name in numbers else name.lower()] for name in names])
        except KeyError as name:
            if lenient:
                continue
            raise StreamasrError(
                f"{path}, line {number}: the model has no phone {name}, only {' '.join(phones)}"
            ) from None
        if said not in dictionary.setdefault(word, []):
            dictionary[word].append(said)
    return dictionary
