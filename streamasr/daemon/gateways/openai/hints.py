"""What a client says of its audio: the language, and the words to expect."""

import asyncio
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Annotated

from msgspec import Meta, Struct

from streamasr.daemon.gateways.openai.errors import Refusal
from streamasr.daemon.hub import Hub, language_code
from streamasr.errors import StreamasrError
from streamasr.language.phrases import parse_phrases
from streamasr.protocol import MAX_LIST, Open
from streamasr.text.spoken import OovCheck

MAX_KEYWORDS, TERM_WORDS = 1000, 3
WORD = re.compile(r"\w+(?:['\u2019.&/-]\w+)*[+#]*")
"""None holds a character that means something in a word list."""
SENTENCE_END = re.compile(r"(?<!\b[A-Z][a-z])(?<!\b[A-Z])[.?!]\s")
"""Not the stop of an initial, or of a title such as Dr."""
SEPARATOR = re.compile(r"[,;]")
Tag = Annotated[str, Meta(max_length=20)]


class Hints(Struct, kw_only=True):
    model: Annotated[str, Meta(max_length=200)] | None = None
    language: Tag | None = None
    languages: Annotated[list[Tag], Meta(max_length=100)] | None = None
    prompt: Annotated[str, Meta(max_length=MAX_LIST)] | None = None
    keywords: Annotated[list[Annotated[str, Meta(max_length=200)]], Meta(max_length=MAX_KEYWORDS)] | None = None


def names(words: list[str], opens: bool) -> Iterator[str]:
    """Yield the runs of words that have a capital, other than the one that `opens` a sentence."""

    def is_name(at: int) -> bool:
        telling = words[at][1:] if opens and not at else words[at]
        return telling != telling.lower() and not re.fullmatch(r"I(['\u2019]\w+)?", words[at])

    return (" ".join(words[at] for at in run) for named, run in groupby(range(len(words)), is_name) if named)


def terms_in(sentence: str, may_list: bool) -> Iterator[str]:
    """It is a list if most of its parts are short."""
    parts = [words for part in SEPARATOR.split(sentence) if (words := WORD.findall(part))]
    listed = may_list and 2 * sum(len(words) <= TERM_WORDS for words in parts) > len(parts)
    for at, words in enumerate(parts):
        yield from [" ".join(words)] if listed and len(words) <= TERM_WORDS else names(words, opens=not at)


def terms(prompt: str) -> Iterator[str]:
    """Yield the entries of a list, which fills a line or follows a colon. Prose gives only its names, since a hotword
    is always written as given: after "Well. We began.", every "well" would have a capital."""
    for line in prompt.splitlines():
        for after_colon, clause in enumerate(line.split(": ")):
            first, *others = SENTENCE_END.split(clause.strip())
            yield from terms_in(first, may_list=bool(after_colon) or not (others or ": " in line))
            for sentence in others:
                yield from terms_in(sentence, may_list=False)


def is_audible(term: str, oov_reason: OovCheck) -> bool:
    try:
        parse_phrases(term, "hotwords", oov_reason)
    except StreamasrError:
        return False
    return True


def hotwords(hints: Hints, oov_reason: OovCheck) -> str:
    """A prompt is free text, so what the model cannot hear in it is passed over. Such a keyword is refused."""
    keywords = [" ".join(WORD.findall(keyword)) for keyword in hints.keywords or []]
    if unheard := next((keyword for keyword in keywords if not is_audible(keyword, oov_reason)), ""):
        raise Refusal(f"the model cannot hear the keyword '{unheard}'", "keywords", "invalid_value")
    prompted = [term for term in terms(hints.prompt or "") if is_audible(term, oov_reason)]
    if len(text := "\n".join(dict.fromkeys(prompted + keywords))) > MAX_LIST:
        raise Refusal(f"the prompt and keywords are over the limit of {MAX_LIST} characters", "keywords")
    return text


async def request_for(hub: Hub, hints: Hints) -> Open:
    """With several possible languages, the stream follows what is spoken."""
    known = await hub.languages()
    codes = {language_code(tag) for tag in [hints.language, *(hints.languages or [])] if tag}
    if codes and codes.isdisjoint([*known, "auto"]):
        message = f"the model does not know the language '{min(codes)}': use one of {', '.join(known)}"
        raise Refusal(message, "language" if hints.language else "languages", "unsupported_language")
    language = "auto" if len(codes) > 1 else "".join(codes)
    if not (hints.prompt or hints.keywords):
        return Open(language=language)
    return Open(language=language, hotwords=await asyncio.to_thread(hotwords, hints, await hub.oov_check()))
