"""Sets dictated words as text, with the marks, line breaks and capitals that were said by name."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from streamasr.dictation.phrasebook import Sign, phrasebook
from streamasr.text.spoken import folded
from streamasr.text.tokens import capitalised

AUTOMATIC = re.compile(r" ?[,.?!:]$")
"""A mark that the model has put after a word."""
SENTENCE_END = re.compile(r"""(?:^|[.?!\n])[ ("'„“«»¿¡)]*\Z""")
CONTEXT_WORDS, SENTENCE_WORDS = 3, 5


class Said(NamedTuple):
    """`last`: a pause followed. Text that was `spelled`, or `edited` as a whole, is set as it is."""

    word: str
    written: str
    last: bool = False
    language: str = ""
    kind: Literal["word", "spelled", "edited"] = "word"


class ProseSettings(NamedTuple):
    """names: the user's own words, which keep their case."""

    capitals: bool = True
    punctuation: bool = True
    names: frozenset[str] = frozenset()

    def opening_a_sentence(self, text: str) -> str:
        word, space, rest = text.partition(" ")
        return capitalised(word) + space + rest if self.capitals and AUTOMATIC.sub("", word) not in self.names else text


class Piece(NamedTuple):
    """A word, or a name that is meant as its `sign`. A name is `said` as its last word."""

    said: Said
    sign: Sign | None = None


def with_capital(text: str) -> str:
    return text[:1].upper() + text[1:]


CASES = {"capital": with_capital, "upper": str.upper, "lower": str.lower}


def is_set_off(entry: Said) -> bool:
    return entry.last or bool(AUTOMATIC.search(entry.written))


def is_written_out(name: Sequence[Said]) -> bool:
    """A name is no longer one once it is part of a written form, as in "3,5" or "brand-new line"."""
    letters = re.sub(r"[^\w']", "", folded("".join(entry.written for entry in name)))
    return bool(name[0].written) and letters.endswith(folded(name[-1].word))


def utterance_pieces(said: Sequence[Said]) -> Iterator[Piece]:
    book, before = phrasebook(said[0].language), list[str]()
    tokens = list(book.names.tokens([entry.word for entry in said]))
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        entries, after = said[token.first : token.end], []
        if following and not (is_set_off(entries[-1]) or following.fixed):
            entry = said[following.first]
            after = [with_capital(folded(entry.word)) if entry.written[:1].isupper() else folded(entry.word)]
        named = token.fixed and is_written_out(entries) and before[-1:] != [book.literal]
        if named and not book.means_words(token.text, " ".join([*before[-CONTEXT_WORDS:], "_", *after])):
            yield Piece(entries[-1], book.signs[token.text])
            before = []
        elif following and following.fixed and folded(token.text) == book.literal:
            before = [book.literal]
        else:
            yield from (Piece(entry) for entry in entries if entry.written)
            before = [] if is_set_off(entries[-1]) else [*before, *(folded(entry.word) for entry in entries)]


def pieces(said: Sequence[Said]) -> Iterator[Piece]:
    """No name, and nothing that tells whether it is one, reaches across a pause."""
    first = 0
    for end, entry in enumerate(said, 1):
        if entry.last or end == len(said):
            yield from utterance_pieces(said[first:end])
            first = end


class Compositor:
    """`text` is ready for more: it ends in a space, unless in a line break, a hyphen or an opening mark."""

    def __init__(self, settings: ProseSettings, opens: bool) -> None:
        self.text, self._settings, self._opens = "", settings, opens
        self._previous: Piece | None = None
        self._case = ""
        self._automatic: tuple[int, int] | None = None
        """Where the model's own mark stands, until a word or a spoken mark follows it."""

    def add(self, piece: Piece) -> None:
        match piece.sign:
            case None:
                self._word(piece.said)
            case Sign("case", case):
                self._case = case
                return
            case Sign("mark", text):
                self._drop_automatic()
                self.text = self.text.rstrip(" ")
                self.text += text.lstrip(" ") if self.text[-1:] in ("", "\n") else text
            case Sign("opening", text):
                self._drop_comma_before_name()
                self.text, self._automatic = self.text + text, None
            case Sign("closing", text):
                self._close(text, piece.said)
            case Sign("break", text):
                if text == "\n\n" and self._lacks_stop():
                    self._drop_automatic()
                    self.text = self.text.rstrip(" ") + "."
                self.text, self._automatic = self.text.rstrip(" ") + text, None
        self._previous = piece

    def _word(self, said: Said) -> None:
        self.text += self._cased(said) + " " if said.kind == "word" else said.written
        self._case, self._automatic = "", None
        if said.kind != "spelled":
            self._find_automatic()

    def _cased(self, said: Said) -> str:
        """Within an utterance the model has chosen the capitals. After a pause or a name, it could not know."""
        previous = self._previous
        if self._case:
            return CASES[self._case](said.written)
        if not self._settings.capitals or not (previous or self._opens):
            return said.written
        if previous and not (previous.sign or previous.said.last):
            return said.written
        if SENTENCE_END.search(self.text[-8:]):
            return self._settings.opening_a_sentence(said.written)
        goes_on = previous and (previous.sign.role != "opening" if previous.sign else previous.said.kind == "spelled")
        common = folded(said.word) in phrasebook(said.language).common and said.written.istitle()
        return said.written.lower() if goes_on and common else said.written

    def _find_automatic(self) -> None:
        text = self.text.rstrip(" ")
        if mark := AUTOMATIC.search(text, max(0, len(text) - 2)):
            self._automatic = mark.span()

    def _drop_automatic(self) -> None:
        if self._automatic:
            self.text = self.text[: self._automatic[0]] + self.text[self._automatic[1] :]
        self._automatic = None

    def _drop_comma_before_name(self) -> None:
        """Within an utterance, the model sets a name off with commas."""
        if self._previous and not self._previous.said.last and self.text.endswith(", "):
            self._drop_automatic()

    def _close(self, closing: str, name: Said) -> None:
        """If the sentence ends here, the model has put its stop after the name."""
        self._drop_comma_before_name()
        inside = self.text.rstrip(" ")
        stop = re.search(r" ?[.?!]$", name.written)
        self.text = inside + closing + " "
        if stop and not AUTOMATIC.search(inside[-2:]):
            self.text = inside + closing + stop[0] + " "
            self._find_automatic()

    def _lacks_stop(self) -> bool:
        """Whether the paragraph ends in a sentence which the model left open, having heard the name as part of it."""
        previous = self._previous
        if not (self._settings.punctuation and previous) or previous.sign or previous.said.kind != "word":
            return False
        line = self.text.rpartition("\n")[2].split()
        greets = folded(line[0]).strip(",") in phrasebook(previous.said.language).greetings
        sentence = re.split(r"[.?!:] ", self.text.rpartition("\n")[2])[-1].split()
        return len(sentence) >= SENTENCE_WORDS and not (greets and len(line) < 2 * SENTENCE_WORDS)


def compose(said: Sequence[Said], settings: ProseSettings, opens: bool = True) -> str:
    """opens: the first word begins a sentence."""
    compositor = Compositor(settings, opens)
    for piece in pieces(said):
        compositor.add(piece)
    return compositor.text
