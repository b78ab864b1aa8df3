"""Writes text that stands for what a model heard."""

import re

from streamasr.protocol import Word
from streamasr.text.continued import text_of
from streamasr.text.marked import write_marked
from streamasr.text.rules import Rules, TextSettings


def words(text, start=0):
    """As the transducer gives them: a hyphen begins a word, and `word` has no marks or capitals."""
    return [
        Word(re.sub(r"[^\w']", "", form).lower(), start, start, 1, form) for form in re.split(r" |(?<=\w)(?=-)", text)
    ]


def written(text, language="en", replacements=(), pause=0, **changes):
    rules = Rules(TextSettings(**changes), dict(replacements)).for_language(language)
    return text_of(write_marked(rules, words(text), opens=False, pause=pause))
