"""Writes a stream's utterances, each in the light of the one before."""

from itertools import takewhile
from typing import NamedTuple

import numpy as np

from streamasr.protocol import Seconds, Word
from streamasr.recognition.setup import Setup
from streamasr.recognition.utterance import Utterance
from streamasr.text.style import STOPS, Style
from streamasr.units import RATE, Floats

MAX_PAUSE = 5.0
"""After a longer pause, a new sentence begins."""
TAIL_SECONDS = 2.5
MARGIN = 0.1


class Tail(NamedTuple):
    """The last few words of a sentence that may yet go on."""

    words: list[str]
    styles: list[Style]
    audio: Floats
    end: Seconds


NO_TAIL = Tail([], [], np.zeros(0, np.float32), -np.inf)


Decided = tuple[tuple[str, Style], ...]
"""Tokens, from the first of the tail, with the styles that they were given."""


class Written(NamedTuple):
    """`own` has an entry for each word. If they continue a sentence, `joined` has one for its tail's words too."""

    own: list[str]
    joined: list[str]
    tail: Tail
    decided: Decided = ()


def draft(setup: Setup, words: list[Word]) -> list[str]:
    """Write `words` by the rules alone."""
    styles = [Style(capital=index == 0) for index in range(len(words))]
    return setup.rules.write([word.word for word in words], styles)


def write(setup: Setup, utterance: Utterance, words: list[Word], before: Tail, keep: Decided, stable: int) -> Written:
    """keep: decisions that stand, as far as the tokens are still the same. stable: how many words
    the new ones cover."""
    rules, spoken = setup.rules, [word.word for word in words]
    tokens = rules.tokens(spoken)
    if not setup.punctuator or not tokens:
        return Written(draft(setup, words), [], NO_TAIL)
    if words[0].start - before.end > MAX_PAUSE:
        before = NO_TAIL
    earlier = [token.text for token in rules.tokens(before.words)]
    audio = np.concatenate([before.audio, utterance.audio(words[0].start - MARGIN, words[-1].end + MARGIN)])
    texts = earlier + [token.text for token in tokens]
    standing = takewhile(lambda pair: pair[0] == pair[1][0], zip(texts[:-1], keep, strict=False))
    chosen = setup.punctuator(audio, texts, [style for _, (_, style) in standing])
    decided = tuple(zip(texts, chosen, strict=True))[: len(earlier) + sum(token.end <= stable for token in tokens)]
    styles = [Style()] * len(words)
    for token, style in zip(tokens, chosen[len(earlier) :], strict=True):
        styles[token.first :] = [style] * (len(words) - token.first)
    own, joined = rules.write(spoken, styles), []
    if earlier and (seam := chosen[len(earlier) - 1].mark) not in STOPS:
        last = rules.tokens(before.words)[-1].first
        reopened = [style._replace(mark=seam) if at >= last else style for at, style in enumerate(before.styles)]
        whole = Tail(before.words + spoken, reopened + styles, audio, words[-1].end)
        joined = rules.write(whole.words, whole.styles, pause=len(before.words))
        if not any(joined[-len(words) :]):  # All of this utterance belongs to a number that began before it.
            return Written(own, joined, whole if audio.size < 4 * TAIL_SECONDS * RATE else NO_TAIL, decided)
    starts = [at for at, text in enumerate((joined or own)[-len(words) :]) if text]
    first = next((at for at in starts if words[-1].end - words[at].start <= TAIL_SECONDS), starts[-1])
    audio = utterance.audio(words[first].start, words[-1].end + MARGIN)
    return Written(own, joined, Tail(spoken[first:], styles[first:], audio, words[-1].end), decided)
