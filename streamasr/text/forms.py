"""Finds runs of tokens that are written as one, such as an address."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import NamedTuple

from streamasr.text.tokens import Token, context, merged


class Form(NamedTuple):
    """`pattern` matches whole words, with their marks and in any case, and `write` gives their text.

    `where` must be found in the sentence, which has those words as <words>.
    """

    pattern: str
    write: Callable[[re.Match[str]], str]
    where: str = ""


def write_form(tokens: list[Token], form: Form, fixed: bool) -> list[Token]:
    line = " ".join(token.shown for token in tokens)
    starts = list(accumulate((len(token.shown) + 1 for token in tokens), initial=0))
    written, done = list[Token](), 0
    for match in re.finditer(rf"(?<!\S)(?:{form.pattern})(?=[.,?!:-]*(?: |$))", line, re.IGNORECASE):
        first, end = bisect_right(starts, match.start()) - 1, bisect_right(starts, match.end())
        if first >= done and re.search(form.where, context(tokens, first, end, f"<{match[0]}>"), re.IGNORECASE):
            # A token may have several words, as "two 15" does, and a match may take in its mark.
            rest = line[match.end() : starts[end] - 1]
            mark = tokens[end - 1].mark if rest.endswith(tokens[end - 1].mark) else rest
            text = line[starts[first] : match.start()] + form.write(match) + rest.removesuffix(mark)
            written += [*tokens[done:first], merged(tokens[first:end], text, fixed)._replace(mark=mark)]
            done = end
    return written + tokens[done:]


def write_forms(tokens: list[Token], forms: Iterable[Form], fixed: bool = False) -> list[Token]:
    for form in forms:
        tokens = write_form(tokens, form, fixed)
    return tokens
