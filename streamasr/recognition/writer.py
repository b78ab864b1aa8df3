"""Writes a stream's utterances, each in the light of the one before."""

from itertools import takewhile

from msgspec.structs import replace

from streamasr.protocol import Word
from streamasr.text.marked import STOP, write_after
from streamasr.text.rules import Rules

LOOKAHEAD_WORDS = 2


def cased(word: Word, capital: bool) -> Word:
    first = word.written[:1]
    return replace(word, written=(first.upper() if capital else first.lower()) + word.written[1:])


class Writer:
    """before: the words of the last final, whose sentence may go on."""

    def __init__(self) -> None:
        self.before: list[Word] = []
        self._decided: list[Word] = []

    def begin(self) -> None:
        self._decided = []

    def decide(self, words: list[Word], stable: int) -> int:
        """Keep to the capitals and marks of the stable words from now on. A mark takes a few words after it to be
        sure, so return how many are decided."""
        count = max(0, min(stable, len(words) - LOOKAHEAD_WORDS))
        if count >= len(self._decided):
            self._decided = self._as_decided(words)[: count + 1]
        return count

    def _as_decided(self, words: list[Word]) -> list[Word]:
        """Of the last decided word, only the capital stands, since that goes with the mark before it."""
        pairs = list(takewhile(lambda pair: pair[0].word == pair[1].word, zip(words, self._decided, strict=False)))
        kept = [replace(word, written=decided.written) for word, decided in pairs[: len(self._decided) - 1]]
        rest = words[len(kept) :]
        if (
            kept
            and rest
            and bool(stop := STOP.search(kept[-1].written)) != bool(STOP.search(pairs[len(kept) - 1][0].written))
        ):
            rest[0] = cased(rest[0], bool(stop) or self._decided[len(kept)].written[:1].isupper())
        return kept + rest

    def write(self, rules: Rules, words: list[Word], final: bool) -> tuple[list[str], list[str]]:
        """Return an entry for each word, and `joined`. Only a model that writes marks can leave a sentence open."""
        marked = any(word.written for word in words)
        words = self._as_decided(words) if marked else [replace(word, written=word.word) for word in words]
        written = write_after(rules, words, self.before)
        if final:
            self.before = words if marked else []
        return written
