"""Numbers in digits. A span of number words is read whole, and written only if it has one reading in its sentence."""

import re
from itertools import pairwise

from streamasr.text.english.cues import reading
from streamasr.text.english.numerals import CARDINALS, SCALES, amount
from streamasr.text.english.spans import Spans
from streamasr.text.tokens import WORDS_AFTER, WORDS_BEFORE, Token, context, merged

UNITS = "dollars", "euros", "pounds", "percent"


def goes_on(last: str, first: str) -> bool:
    """Whether an utterance that begins with the word `first` can only be the rest of a number."""
    return last in CARDINALS and first in (*SCALES, *UNITS)


def read_span(spans: Spans, span: range, sentence: str) -> str:
    """Only a phone number is sure to go on over a comma: "two thousand, five hundred" may be a list."""
    text = reading(spans.words(span), sentence) or ""
    return text if "-" in text or not spans.has_comma(span) else ""


def read_range(spans: Spans, ends: list[range], sentence: str) -> dict[range, str]:
    """A range is in digits at both ends or at neither."""
    texts = {span: read_span(spans, span, sentence) for span in ends}
    in_digits = {span: text for span, text in texts.items() if re.search(r"\d", text)}
    if not (in_digits and all(texts.values())) or any(spans.are_one(*pair) for pair in pairwise(ends)):
        return {}
    return {span: text for span in ends if (text := in_digits.get(span) or amount(spans.words(span)))}


def write_numbers(tokens: list[Token], pause: int) -> list[Token]:
    spans, written, done = Spans(tokens, pause), list[Token](), 0
    for ends in spans.ranges():
        first, end = ends[0].start, ends[-1].stop
        written += tokens[done:first]
        done = first
        before = written[-WORDS_BEFORE:]  # What is in digits by now is a cue too, as the day is for the year.
        sentence = context([*before, *tokens[end - 1 : end + WORDS_AFTER]], len(before), len(before) + 1)
        for span, text in read_range(spans, ends, sentence).items():
            written += [*tokens[done : span.start], merged(tokens[span.start : span.stop], text)]
            done = span.stop
    return written + tokens[done:]
