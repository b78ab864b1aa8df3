"""After a pause, a model may begin with a capital though it has left the sentence open."""

from math import inf

from msgspec.structs import replace

from streamasr.language.names import HISTORY, Scorer
from streamasr.protocol import Word
from streamasr.text.continued import text_of
from streamasr.text.marked import MAX_PAUSE
from streamasr.text.tokens import STOP

PAUSE_SECONDS = 1.0
COMMON = 2.0
"""A word is no name if it is likelier in lower case by so many natural log units. 95% of common words are."""


def cased(word: Word, capital: bool) -> Word:
    first = word.written[:1]
    return replace(word, written=(first.upper() if capital else first.lower()) + word.written[1:])


def is_common(scorer: Scorer, before: list[Word], word: str) -> bool:
    """The frames after a pause call for a capital whatever the word, so the internal language model alone decides."""
    history = text_of(earlier.written for earlier in before[-HISTORY:])
    return scorer.prior(f"{history} {word.lower()}") - scorer.prior(f"{history} {word}") > COMMON


def without_stray_capitals(scorer: Scorer, words: list[Word], before: list[Word]) -> list[Word]:
    """before: the words of the utterance that these follow."""
    heard = list(before)
    for at, word in enumerate(words):
        form = word.written.rstrip(".,?!:")
        pause = word.start - heard[-1].end if heard else inf
        goes_on = pause >= PAUSE_SECONDS if at else pause <= MAX_PAUSE
        in_doubt = goes_on and not STOP.search(heard[-1].written) and len(form) > 1 and form == form.capitalize()
        heard.append(cased(word, False) if in_doubt and is_common(scorer, heard, form) else word)
    return heard[len(before) :]
