"""Writes words by the rules, keeping the capitals and marks that the model gave each in `written`."""

import re

from msgspec.structs import replace

from streamasr.protocol import Word
from streamasr.text.english.numbers import goes_on
from streamasr.text.figures import figures_in, stands_for
from streamasr.text.rules import Rules
from streamasr.text.tokens import STOP, Token, capitalised

PARTS = re.compile(r"(?P<hyphen>-?)(?P<opening>[¿¡]*)(?P<form>.*?)(?P<mark>(?: ?[.,?!:-])*)", re.DOTALL)
MAX_PAUSE, TAIL_WORDS = 5.0, 6
"""After a longer pause, a new sentence begins. So many words of the utterance before are written again, or more."""


def token_of(word: str, at: int, part: dict[str, str]) -> Token:
    form = word if stands_for(part["form"], word) else part["form"] or word
    return Token(word, at, at + 1, form=form, mark=part["mark"], hyphen=bool(part["hyphen"]))


def write_marked(rules: Rules, words: list[Word], opens: bool = True, pause: int = 0) -> list[str]:
    """Return an entry for each word. opens: they begin a sentence. pause: how many are of an earlier utterance."""
    parts = [match.groupdict() for word in words if (match := PARTS.fullmatch(word.written))]
    heard = [token_of(word.word, at, part) for at, (word, part) in enumerate(zip(words, parts, strict=True))]
    written, last = [""] * len(words), -1
    for token in rules.apply(heard, pause, figures_in(words, [part["form"] for part in parts])):
        text = token.text if token.fixed else token.form
        if not (token.fixed or rules.settings.capitals):
            text = text.lower()
        elif not token.fixed and opens and last < 0:
            text = capitalised(text)
        if rules.settings.punctuation:
            mark = token.mark.removeprefix("." * text.endswith("."))
            text = parts[token.first]["opening"] + text + mark
        if token.hyphen and last >= 0 and written[last][-1].isalnum():
            written[last] += f"-{text}"
        else:
            written[last := token.first] = text
    return written


def in_a_number(rules: Rules, words: list[Word], before: list[Word]) -> bool:
    return rules.language == "en" and goes_on(before[-1].word, words[0].word)


def run_on(rules: Rules, words: list[Word], before: list[Word]) -> list[Word]:
    """Return both utterances, without the stop between them."""
    marks = ".?!, " if in_a_number(rules, words, before) else ".?! "
    return [*before[:-1], replace(before[-1], written=before[-1].written.rstrip(marks)), *words]


def write_after(rules: Rules, words: list[Word], before: list[Word]) -> tuple[list[str], list[str]]:
    """Return an entry for each word. If they continue the sentence `before`, also return one for each of the last
    few of those and for each of these, as they read together."""
    own = write_marked(rules, words)
    if not (before and any(own)) or words[0].start - before[-1].end > MAX_PAUSE:
        return own, []
    if STOP.search(before[-1].written) and not (words[0].written[:1].islower() or in_a_number(rules, words, before)):
        return own, []
    apart = write_marked(rules, before)
    together = write_marked(rules, run_on(rules, words, before), opens=False, pause=len(before))
    starts = [at for at in range(len(before) - TAIL_WORDS + 1) if apart[at] and together[at]]
    return own, together[max(starts, default=0) :]


def carried(rules: Rules, words: list[Word], before: list[Word]) -> list[Word]:
    """Return what is `before` the next utterance: these words, and any earlier ones that changed how they read."""
    own, joined = write_after(rules, words, before)
    if not joined or list(map(str.lower, own)) == list(map(str.lower, joined[-len(words) :])):
        return words
    return run_on(rules, words, before)[-len(joined) :]
