"""Finals and their words, as OpenAI's objects."""

import zlib
from collections.abc import Iterable
from math import log
from statistics import fmean
from string import ascii_uppercase
from typing import Any

from streamasr.protocol import Final, Seconds, Word
from streamasr.text.spoken import spoken_words

LEAST_CONFIDENCE = 1e-6
MARKS = ".,?!:;¿¡ "
Json = dict[str, Any]


def logprob(word: Word) -> float:
    return log(max(word.confidence, LEAST_CONFIDENCE))


def logprobs(words: Iterable[Word]) -> list[Json]:
    """A token is a written word."""
    tokens = [(" " * bool(at) + word.written, word) for at, word in enumerate(w for w in words if w.written)]
    return [{"token": token, "bytes": [*token.encode()], "logprob": logprob(word)} for token, word in tokens]


def languages(codes: Iterable[str]) -> list[Json]:
    return [{"code": code} for code in dict.fromkeys(codes) if code]


def usage(seconds: Seconds) -> Json:
    return {"type": "duration", "seconds": round(seconds, 3)}


def span(timed: Final | Word) -> Json:
    return {"start": round(timed.start, 3), "end": round(timed.end, 3)}


def timed_words(final: Final) -> list[Json]:
    """They have no marks. One that stands for several, such as $25, lasts until the end of those."""
    words: list[Json] = []
    merges = False
    for word in final.words:
        if word.written:
            words.append({"word": word.written.strip(MARKS), **span(word)})
            merges = spoken_words(word.written) != spoken_words(word.word)
        elif merges:
            words[-1]["end"] = span(word)["end"]
    return words


def segment(number: int, final: Final) -> Json:
    """The measures are those by which Whisper's users tell a doubtful segment."""
    text = final.text.encode()
    measures = {"avg_logprob": fmean(map(logprob, final.words)), "no_speech_prob": 0.0}
    measures["compression_ratio"] = len(text) / len(zlib.compress(text))
    return {"id": number, "seek": 0, **span(final), "text": final.text, "tokens": [], "temperature": 0.0, **measures}


def speaker_segment(number: int, final: Final) -> Json:
    """The API names speakers by letters."""
    rounds, place = divmod(int(final.speaker or 1) - 1, len(ascii_uppercase))
    said = {"speaker": ascii_uppercase[place] * (rounds + 1), "text": final.text}
    return {"type": "transcript.text.segment", "id": f"seg_{number}", **span(final), **said}
