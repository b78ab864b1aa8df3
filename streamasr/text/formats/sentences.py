"""What paragraphs and cues are made of: written words, in sentences of one speaker."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from streamasr.protocol import Final, Seconds
from streamasr.text.continued import join_continued
from streamasr.text.formats.function_words import ABBREVIATED_TITLES

PAUSE = 0.4
"""A silence that a listener hears as a break."""
LONG_PAUSE = 2.0
STOP = re.compile(r"[.?!…][\"'”»)\]]*$")
ABBREVIATION = re.compile(r"(?:[^\W\d]\.)+")
ORDINAL = re.compile(r"\d{1,2}\.")
DOTTED_ORDINALS = "cs", "da", "de", "et", "fi", "hr", "hu", "lv", "pl", "sk", "sl"
"""The languages that write 3rd as "3."."""


class Token(NamedTuple):
    """What is written for one or more words."""

    text: str
    start: Seconds
    end: Seconds


class Sentence(NamedTuple):
    tokens: list[Token]
    speaker: str
    language: str

    @property
    def start(self) -> Seconds:
        return self.tokens[0].start

    @property
    def end(self) -> Seconds:
        return self.tokens[-1].end

    @property
    def text(self) -> str:
        return " ".join(token.text for token in self.tokens)


def speaker_name(speaker: str) -> str:
    return f"Speaker {speaker}"


def label(speaker: str) -> str:
    """Return what stands before a speaker's words."""
    return f"{speaker_name(speaker)}: " if speaker else ""


def tokens_of(final: Final) -> list[Token]:
    """A word with nothing written, such as the rest of a number, lengthens the token that it follows closely."""
    tokens: list[Token] = []
    for word in final.words:
        if word.written.strip():
            tokens.append(Token(word.written, word.start, word.end))
        elif tokens and word.start - tokens[-1].end < LONG_PAUSE:
            tokens[-1] = tokens[-1]._replace(end=word.end)
    return tokens


def is_abbreviated_title(text: str) -> bool:
    return text.lower().removesuffix(".") in ABBREVIATED_TITLES and not text.isupper()


def ends_sentence(token: Token, following: Token, language: str) -> bool:
    """The stop of an initial or an ordinal ends a sentence only before a pause, and that of a title never does."""
    if not STOP.search(token.text) or is_abbreviated_title(token.text):
        return False
    doubtful = ABBREVIATION.fullmatch(token.text) or (language in DOTTED_ORDINALS and ORDINAL.fullmatch(token.text))
    return not doubtful or following.start - token.end >= PAUSE


def sentences(finals: Iterable[Final]) -> Iterator[Sentence]:
    """A final that nothing continues ends a sentence, with a stop or without."""
    for final in join_continued(finals):
        tokens, first = tokens_of(final), 0
        for end, token in enumerate(tokens, 1):
            if end == len(tokens) or ends_sentence(token, tokens[end], final.language):
                yield Sentence(tokens[first:end], final.speaker, final.language)
                first = end
