"""Sets dictated words as text, with the punctuation and line breaks that were said by name."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from streamasr.text.style import Style
from streamasr.text.tokens import Replacements

CLOSING = {"comma": ",", "period": ".", "full stop": ".", "question mark": "?", "colon": ":", "semicolon": ";"}
CLOSING |= {"semi colon": ";", "exclamation mark": "!", "exclamation point": "!", "ellipsis": "..."}
MARKS = Replacements(
    CLOSING
    | {"new line": "\n", "newline": "\n", "new paragraph": "\n\n", "hyphen": "-", "dash": " - "}
    | {"open quote": ' "', "close quote": '" ', "end quote": '" ', "open bracket": " (", "close bracket": ") "}
    | {"open parenthesis": " (", "close parenthesis": ") ", "open paren": " (", "close paren": ") "}
)
"""A space in a mark shows the side on which it stands apart."""
LITERAL = "literal"
NOUN_SIGNS = {"a", "an", "the", "my", "your", "his", "our", "their", "each", "every", "another", "per", "same"}
PERIODS = "trial grace waiting time long short notice billing reporting test testing review transition rest"
PERIODS += " first second third last next whole brief probation warranty"
ALSO_NOUNS = {"period": PERIODS.split(), "dash": ["quick", "mad", "yard", "meter", "to"], "new": ["brand", "whole"]}
"""Marks that are everyday words too, and the words after which they are taken as such."""
AUTOMATIC = ",.?"


class Said(NamedTuple):
    """`last`: a pause followed. `exact`: the text was spelled out or settled by an edit, and is set as it is."""

    word: str
    written: str
    last: bool = False
    exact: bool = False


def is_mark(said: Sequence[Said], first: int, end: int) -> bool:
    """Whether a mark's name is meant as the mark, going by the words around it."""
    before = said[first - 1].word if first and not said[first - 1].last else ""
    after = said[end] if end < len(said) and not said[end - 1].last else None
    split = any(entry.last for entry in said[first : end - 1])
    if split or before in NOUN_SIGNS | {LITERAL} or (after and after.word == "of"):
        return False
    ends = not after or after.word == "new" or after.written[:1].isupper() or said[first].written[-1:] in AUTOMATIC
    return before not in ALSO_NOUNS.get(said[first].word, ()) and (ends or said[first].word != "period")


def pieces(said: Sequence[Said]) -> Iterator[tuple[str, Said | None]]:
    """Yield each word's text with the word, and each mark said by name with None."""
    tokens = list(MARKS.tokens([entry.word for entry in said]))
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        if token.fixed and is_mark(said, token.first, token.end):
            yield token.text, None
        elif not (token.text == LITERAL and following and following.fixed):
            yield from ((entry.written, entry) for entry in said[token.first : token.end] if entry.written)


def compose(said: Sequence[Said], capitals: bool) -> str:
    """Return the text, ready for more: with a space after it, unless it ends in a line break or an opening mark."""
    text, capital, automatic = "", True, False
    for piece, entry in pieces(said):
        if entry and entry.exact:
            text += piece
        elif entry:
            text += Style(capital and capitals).apply(piece) + " "
        elif piece.startswith("\n"):
            text = text.rstrip(" ") + piece
        else:
            # The speaker's mark takes the place of the one that was put there for them.
            text = text.rstrip(" ")
            text = text[:-1] if automatic and piece != ' "' else text
            text += piece + " " if piece in CLOSING.values() else piece if text[-1:] not in "\n" else piece.lstrip()
        automatic = bool(entry and not entry.exact and piece[-1] in AUTOMATIC)
        capital = text.rstrip(' ("')[-1:] in ".?!\n" and (not entry or entry.last)
    return text
