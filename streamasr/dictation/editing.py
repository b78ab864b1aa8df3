"""Changes a part of a text, and keeps the spaces, marks and capitals around it in order."""

import re
from typing import NamedTuple

from streamasr.dictation.prose import SENTENCE_END, ProseSettings

MARKS = ",;:.?!"
OPENINGS = '("„«¿¡'


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]


class Edit(NamedTuple):
    """The whole new text, and the part of it that was put in."""

    text: str
    span: Span


def has_words(text: str) -> bool:
    return bool(re.search(r"\w", text))


def begins_sentence(text: str, at: int) -> bool:
    return bool(SENTENCE_END.search(text[:at]))


def ends_in_opening(text: str) -> bool:
    return bool(re.search(rf"(?:^|\s)[{OPENINGS}]+$", text))


def joined(left: str, right: str) -> str:
    """Put a space between them, unless one of them has a mark there that takes none."""
    left, right = left.rstrip(" "), right.lstrip(" ")
    tight = not left or re.search(r"(\n|\w-)\Z", left) or ends_in_opening(left)
    return left + right if tight or re.match(rf'[{MARKS})\n]|-\w|"(?!\w)', right) else f"{left} {right}"


def spliced(before: str, new: str, after: str, settings: ProseSettings) -> Edit:
    """Where two marks meet, the new one stays, or else the later."""
    if new[:1] in set(MARKS):
        before = before.rstrip(" " + MARKS)
    if new[-1:] in set(MARKS) or (not new and begins_sentence(before, len(before))):
        after = after.lstrip(" " + MARKS)
    elif not new and after[:1] in set(MARKS):
        before = before.rstrip(" ,;:")
    if begins_sentence(before, len(before)):
        new = settings.opening_a_sentence(new)
    head = joined(before, new) if new else before
    if begins_sentence(head, len(head)):
        after = settings.opening_a_sentence(after.lstrip(" "))
    return Edit(joined(head, after), Span(len(head) - len(new), len(head)))


def replaced(text: str, span: Span, new: str) -> Edit:
    """Put words in the place of words."""
    after = text[span.end :].lstrip(MARKS if new[-1] in MARKS else "")
    return Edit(text[: span.start] + new + after, Span(span.start, span.start + len(new)))
