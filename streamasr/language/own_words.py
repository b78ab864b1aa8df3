"""The user's own words: a list of hotwords in their settings folder, which they may also edit by hand."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from streamasr.errors import StreamasrError
from streamasr.language.phrases import Entry, Phrase, parse_entries, phrases_of
from streamasr.outputs import Outputs
from streamasr.settings import user_config
from streamasr.text.spoken import OovCheck
from streamasr.textfiles import read_text

INTRODUCTION = """\
# Your own words, one name or phrase a line, as you want it written. Changes apply once you save.
# After "=" you may say how it sounds, and after ":" give it more weight: Siobhan = shivon: 2
"""
Stamp = tuple[int, int, int] | None


def words_path() -> Path:
    return user_config().with_name("words.txt")


def words_stamp() -> Stamp:
    """Return something that changes when the file does."""
    try:
        status = words_path().stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def read_lines() -> list[str]:
    return (read_text(words_path()) if words_path().exists() else INTRODUCTION).splitlines()


def entries_in(lines: Sequence[str]) -> list[Entry]:
    return parse_entries("\n".join(lines), str(words_path()))


def own_entries() -> list[Entry]:
    return entries_in(read_lines())


def own_phrases(oov_reason: OovCheck) -> list[Phrase]:
    """The list serves every model, so what this one cannot hear is left out, with one warning."""
    phrases, unheard = list[Phrase](), list[str]()
    for entry in own_entries():
        heard = [
            phrase for phrase in phrases_of(entry, lambda _: "") if not any(map(oov_reason, phrase.spoken.split()))
        ]
        phrases += heard
        unheard += [] if heard else [entry.place]
    if unheard:
        others = f", nor {len(unheard) - 1} more of your words" * bool(unheard[1:])
        logging.getLogger(__name__).warning(
            "%s: this model cannot hear that%s, and goes on without", unheard[0], others
        )
    return phrases


def line_of(entry: Entry) -> int:
    """Return its index among the file's lines."""
    return int(entry.place.rpartition(" ")[2]) - 1


def listed_as(written: str, lines: Sequence[str]) -> list[Entry]:
    return [entry for entry in entries_in(lines) if entry.written.casefold() == written.casefold()]


@contextmanager
def edited_lines() -> Iterator[list[str]]:
    """The lines are saved as the block leaves them, unless it raises."""
    path = words_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(".words.lock")):
            lines = read_lines()
            yield lines
            text = "".join(f"{line}\n" for line in lines)
            Outputs(overwrite=True).write(path, text.encode(), private=not path.exists())
    except OSError as error:
        raise StreamasrError(f"cannot write {path}: {error.strerror}") from error


def parse_new(line: str) -> Entry:
    entries = parse_entries(line, f"'{line}'") if line.isprintable() else []
    if len(entries) != 1:
        raise StreamasrError(f"{line!r} is not one name or phrase")
    list(phrases_of(entries[0], lambda _: ""))  # It raises if there is nothing to say.
    return entries[0]


def add_words(new_lines: Sequence[str]) -> None:
    """A name that is there already takes the new case. It keeps its sounds and weight, unless new ones are given."""
    with edited_lines() as lines:
        for line in new_lines:
            new = parse_new(line := line.strip())
            old = listed_as(new.written, lines)
            for entry in old:
                kept = lines[line_of(entry)].replace(entry.written, new.written, 1)
                lines[line_of(entry)] = kept if line == new.written else line
            lines += [] if old else [line]
            if not listed_as(new.written, lines):
                raise StreamasrError(f"'{line}' does not fit the columns of {words_path()}: add it there by hand")


def remove_words(names: Sequence[str]) -> None:
    with edited_lines() as lines:
        for name in names:
            if not (found := listed_as(name.strip(), lines)):
                raise StreamasrError(f"'{name}' is not in {words_path()}; nothing was removed")
            for entry in reversed(found):
                del lines[line_of(entry)]
