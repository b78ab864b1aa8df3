"""Writes a stream's utterances, each in the light of the one before."""

import re
from collections.abc import Sequence
from itertools import takewhile

from msgspec.structs import replace

from streamasr.language.names import Scorer
from streamasr.protocol import Word
from streamasr.recognition.capitals import cased, without_stray_capitals
from streamasr.search.lattice import Span
from streamasr.text.marked import carried, write_after, write_marked
from streamasr.text.rules import Rules
from streamasr.text.tokens import STOP

LOOKAHEAD_WORDS = 2
MARKED = re.compile(r"((?: ?[.,?!:])*)$")


def closing(rules: Rules, words: list[Word], before: list[Word]) -> tuple[list[str], list[str]]:
    """The sentence `before` was left open, and turns out to have ended. So its last token is written again."""
    own, earlier = write_marked(rules, words), write_marked(rules, before)
    last = max((at for at, text in enumerate(earlier) if text), default=None)
    return own, [] if last is None or not any(own) else earlier[last:] + own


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

    def _together(self, words: list[Word], joined: Sequence[Span]) -> tuple[list[Word], list[Word]]:
        """Return these words and those before, with the mark and the capital at the join as they are heard together."""
        words, before = self._as_decided(words), self.before
        if not (before and words and joined):
            return words, before
        mark = MARKED.split(joined[0].written, maxsplit=1)[1]
        last = replace(before[-1], written=MARKED.sub("", before[-1].written, count=1) + mark)
        first = cased(words[0], bool(STOP.search(mark)) or joined[1].written[:1].isupper())
        return [first, *words[1:]], [*before[:-1], last]

    def write(
        self, rules: Rules, words: list[Word], joined: Sequence[Span], scorer: Scorer | None, final: bool
    ) -> tuple[list[str], list[str]]:
        """Return an entry for each word, and for a sentence that goes on, the event's `joined`.

        joined: the last word before and the first of these, as they are heard together.
        """
        if not any(word.written for word in words):  # Only a model that writes marks can leave a sentence open.
            return write_marked(rules, [replace(word, written=word.word) for word in words]), []
        words, before = self._together(words, joined)
        if scorer:
            words = without_stray_capitals(scorer, words, before)
        closes = before and STOP.search(before[-1].written) and not STOP.search(self.before[-1].written)
        written = write_after(rules, words, before)
        if closes and not written[1]:
            written = closing(rules, words, before)
        if final and any(written[0]):
            self.before = carried(rules, words, before)
        return written
