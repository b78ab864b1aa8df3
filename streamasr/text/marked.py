"""Writes the words of a model that gives them capitals and marks of its own. Each word's `written` is the model's."""

import re

from msgspec.structs import replace

from streamasr.protocol import Word
from streamasr.text.rules import Rules

PARTS = re.compile(r"(?P<hyphen>-?)(?P<opening>[¿¡]*)(?P<form>.*?)(?P<mark>(?: ?[.,?!:-])*)", re.DOTALL)
STOP = re.compile(r"[.?!]$")
MAX_PAUSE, TAIL_WORDS = 5.0, 6
"""After a longer pause, a new sentence begins. A number may reach back so many words into the utterance before."""


def write_marked(rules: Rules, words: list[Word], opens: bool = True, pause: int = 0) -> list[str]:
    """Return an entry for each word. opens: they begin a sentence. pause: how many are of an earlier utterance."""
    parts = [match.groupdict() for word in words if (match := PARTS.fullmatch(word.written))]
    written, last, done = [""] * len(words), -1, 0
    marks = rules.settings.punctuation

    def drop_until(end: int) -> None:
        """A dropped filler takes the commas around it along, and leaves its stop to the word before."""
        nonlocal opens
        for part in parts[done:end]:
            stop = part["mark"] if STOP.search(part["mark"]) else ""
            if marks and last >= 0 and part["mark"] and not STOP.search(written[last]):
                written[last] = written[last].removesuffix(",") + stop
            opens |= bool(stop) or part["form"][:1].isupper()

    for token in rules.tokens([word.word for word in words], pause):
        drop_until(token.first)
        first, text = parts[token.first], token.text
        if not token.fixed and token.end - token.first == 1 and text == words[token.first].word:
            text = first["form"] if rules.settings.capitals else first["form"].lower()
        if rules.settings.capitals and (opens or first["form"][:1].isupper()) and text.islower() and not token.fixed:
            text = text[0].upper() + text[1:]
        mark = parts[token.end - 1]["mark"].removeprefix("." * text.endswith("."))
        text = first["opening"] + text + mark if marks else text
        if first["hyphen"] and last >= 0 and written[last][-1].isalnum():
            written[last] += f"-{text}"
        else:
            written[last := token.first] = text
        opens, done = False, token.end
    drop_until(len(words))
    return written


def write_after(rules: Rules, words: list[Word], before: list[Word]) -> tuple[list[str], list[str]]:
    """Return an entry for each word. If they continue the sentence `before`, also return one for each of the last
    few of those and for each of these, as they read together."""
    own = write_marked(rules, words)
    if not (before and any(own)) or words[0].start - before[-1].end > MAX_PAUSE:
        return own, []
    if STOP.search(before[-1].written) and not words[0].written[:1].islower():
        return own, []
    starts = [at for at, text in enumerate(write_marked(rules, before)) if text]
    first = max((at for at in starts if at <= len(before) - TAIL_WORDS), default=0)
    tail = [*before[first:-1], replace(before[-1], written=before[-1].written.rstrip(".?! "))]
    return own, write_marked(rules, tail + words, opens=False, pause=len(tail))
