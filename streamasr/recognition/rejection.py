"""Judges whether a grammar's sentence is what was said, word by word against the free search."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from msgspec.structs import replace

from streamasr.language.grammar.acceptor import FINISH, Acceptor
from streamasr.models.model import Rejection
from streamasr.protocol import Word
from streamasr.recognition.hypothesis import Hypothesis
from streamasr.text.figures import FIGURES
from streamasr.text.sounds import are_homophones
from streamasr.text.spoken import folded

HOMOPHONE, GARBLED, ALONE = 10, 5, 4
ABBREVIATIONS = {"mr": "mister", "mrs": "missus", "dr": "doctor", "ok": "okay", "oz": "ounce", "min": "minutes"}


def letters(words: Sequence[Word]) -> str:
    return folded("".join(ABBREVIATIONS.get(word.word, word.word) for word in words)).replace("'", "")


def differences(sentence: Sequence[Word], free: Sequence[Word]) -> Iterator[tuple[slice, Sequence[Word]]]:
    """Yield each stretch of the sentence whose letters the free search does not have, and what it has instead."""
    ours, theirs = ([letters([word]) for word in words] for words in (sentence, free))
    for _, a, b, c, d in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        if letters(sentence[a:b]) != letters(free[c:d]):
            yield slice(a, b), free[c:d]


def allowance(said: Sequence[Word], instead: Sequence[Word], alone: bool) -> float:
    """Return how many margins a difference may cost. The free search cannot choose between homophones, spells what it
    is unsure of at random, and has no context for a word that is `alone`."""
    if are_homophones(letters(said), letters(instead)):
        return HOMOPHONE
    doubt = 1 - min((word.confidence for word in instead), default=1)
    return max(ALONE * alone, 1 + GARBLED * doubt**2)


def judged(margin: float, sentence: list[Word], free: list[Word], deficit: float) -> list[Word]:
    """Return the sentence, less sure of the words where the free search differs, or nothing if it was not said.

    deficit: how far it scores below the free search. Each difference must be able to bear all of that.
    """
    words, alone = sentence.copy(), len(sentence) == 1 >= len(free)
    for where, instead in differences(sentence, free):
        said = sentence[where]
        share = max(0, deficit) / (margin * allowance(said, instead, alone))
        if share >= 1:
            return []
        where = where if said else slice(max(0, where.start - 1), where.stop + 1)  # Those beside a word left out.
        words[where] = [replace(word, confidence=word.confidence * (1 - share) / 2) for word in words[where]]
    return words


def judge(
    grammar: Acceptor, rejection: Rejection, sentence: Hypothesis, free: Hypothesis, deficit: float, ended: bool
) -> Hypothesis:
    """Return what the grammar's search found, without fillers, if that is what was said."""
    fillers = grammar.fillers
    words, heard = ([word for word in one.words if word.word not in fillers] for one in (sentence, free))
    if free.lattice and any(FIGURES.search(span.written) for span in free.lattice.best):
        # Where the model is set on writing figures, no search for their words can follow it.
        reached = grammar.after([word.word for word in heard])
        if FINISH in reached or (reached and not ended):
            return Hypothesis(heard, free.lattice)
    if rejection.margin_per_letter is None:
        words = judged(rejection.margin, words, heard, deficit)
    elif not heard or deficit > rejection.margin + rejection.margin_per_letter * len(letters(words)):
        words = []
    return Hypothesis(words, sentence.lattice) if words else Hypothesis([], rejected=bool(heard))
