"""Written tokens, each standing for a run of spoken words."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from streamasr.text.spoken import folded

STOP = re.compile(r"[.?!]$")
WORDS_BEFORE, WORDS_AFTER = 10, 5


class Token(NamedTuple):
    """`text` is how words[first:end] are written. A `fixed` token, such as the user's own, is left as it is.

    The rest is what a model wrote: the word's `form`, with its capitals; the `mark` after it; a `hyphen` before it.
    """

    text: str
    first: int
    end: int
    fixed: bool = False
    form: str = ""
    mark: str = ""
    hyphen: bool = False

    @property
    def word(self) -> str:
        """What a rule may read."""
        return "" if self.fixed else self.text

    @property
    def shown(self) -> str:
        """The same, with capitals and the mark."""
        return ("*" if self.fixed else self.form) + self.mark


class Figure(NamedTuple):
    """What a model wrote in digits for these words."""

    text: str
    words: range


def merged(tokens: Sequence[Token], text: str, fixed: bool = False) -> Token:
    """Return one token in place of several. The marks between them vanish."""
    return Token(text, tokens[0].first, tokens[-1].end, fixed, text, tokens[-1].mark, tokens[0].hyphen)


def with_figures(tokens: Sequence[Token], figures: Sequence[Figure]) -> list[Token]:
    """Put back each of the figures whose words no rule has written."""
    written, unwritten = list(tokens), {token.first: at for at, token in enumerate(tokens) if token.word[:1].isalpha()}
    for text, words in reversed(figures):
        if all(word in unwritten for word in words):
            where = slice(unwritten[words[0]], unwritten[words[-1]] + 1)
            written[where] = [merged(tokens[where], text, fixed=True)]
    return written


def without(tokens: Sequence[Token], unwanted: Container[int]) -> list[Token]:
    """A dropped token takes the commas around it along. It leaves its stop to the one before, and its capital to the
    one after."""
    kept, capital = list[Token](), False
    for at, token in enumerate(tokens):
        if at not in unwanted:
            kept.append(token._replace(form=capitalised(token.form)) if capital else token)
            capital = False
            continue
        stop = token.mark if STOP.search(token.mark) else ""
        if kept and token.mark and not STOP.search(kept[-1].mark):
            kept[-1] = kept[-1]._replace(mark=kept[-1].mark.removesuffix(",") + stop)
        capital |= bool(stop) or token.form[:1].isupper()
    return kept


def capitalised(text: str) -> str:
    """A word such as iPhone or config.yaml keeps its case."""
    return text[0].upper() + text[1:] if text.islower() and not re.search(r"\w[.@/_]\w", text) else text


def context(tokens: Sequence[Token], first: int, end: int, middle: str = "#") -> str:
    """Return the sentence around tokens[first:end], with `middle` in their place, as in "Meet me at #, please."."""
    sentence = list[str]()
    for token in tokens[max(0, first - WORDS_BEFORE) : first]:
        sentence = [] if STOP.search(token.mark) else [*sentence, token.shown]
    sentence.append(middle + tokens[end - 1].mark)
    for token in tokens[end : end + WORDS_AFTER]:
        if STOP.search(sentence[-1]):
            break
        sentence.append(token.shown)
    return " ".join(sentence)


class Replacements:
    """Phrases, as spoken, and how to write them. The longest phrase that fits wins."""

    def __init__(self, written: Mapping[str, str]) -> None:
        self._written = {tuple(spoken.split()): text for spoken, text in written.items()}
        self._lengths = sorted(set(map(len, self._written)), reverse=True)

    def tokens(self, words: Sequence[str]) -> Iterator[Token]:
        """Yield a token for each phrase found, and for each other word."""
        at, keys = 0, [folded(word) for word in words] if self._written else words
        while at < len(words):
            phrases = (tuple(keys[at : at + length]) for length in self._lengths)
            phrase = next((phrase for phrase in phrases if phrase in self._written), None)
            token = Token(self._written[phrase], at, at + len(phrase), True) if phrase else Token(words[at], at, at + 1)
            yield token
            at = token.end
