"""Tells the words that the model hallucinates from those that were said."""

import re

from streamasr.audio.segmenter import Voicing
from streamasr.protocol import Word
from streamasr.search.lattice import Lattice, Span
from streamasr.text.english.fillers import FILLERS
from streamasr.units import samples

HUM = re.compile("u?[hm]+")
BACKCHANNELS = FILLERS | {"yeah", "okay", "ok", "oh", "ah", "thank", "you"}
"""The model guesses at these in any murmur, so partials of them alone begin no turn, and need clear speech."""
CREDIT = re.compile(r"субтитры \w+ dimatorzok")
"""The model has learnt this from subtitles, and recites it over babble."""
SURE_HUM, GUESS = 0.5, 0.25
LONGEST_WORD, LETTERS_A_SECOND = samples(1500), 22
LAST_WORD, GUESS_COST = samples(300), 1.5


def without_run_on(lattice: Lattice, late: range | None) -> Lattice:
    """A transducer may guess at the word that would come next, so a last word that looks like that must earn its place.

    Before a pause, it is one that begins in those frames, too `late` to have been said. Where the audio is broken
    off, the model shifts its words to make room for the guess, which then shows by having no mark.
    """

    def is_guess(span: Span, last: bool) -> bool:
        if late is None:
            return last and span.written[-1:].isalnum()
        return bool(span.word) and span.first_frame in late

    if not any(is_guess(span, span is lattice.best[-1]) for span in lattice.best[1:]):
        return lattice
    rescored = lattice.rescored(lambda edge: -GUESS_COST * is_guess(edge.span, edge.target == lattice.end))
    return rescored if len(rescored.best) >= max(1, len(lattice.best) - 2) else lattice


def had_time(words: list[Word]) -> bool:
    """Whether they last long enough to have been said. With its bonus, a keyword makes a tempting guess at what
    comes after the audio, but is then squeezed into the last frames."""
    return words[-1].end - words[0].start >= sum(len(word.word) for word in words) / LETTERS_A_SECOND


def is_surely_said(words: list[Word], confidence: float) -> bool:
    """Whether a final's words count though the detector hardly heard them, as it may a short one in noise."""
    return all(w.confidence > confidence and w.word not in BACKCHANNELS and not HUM.fullmatch(w.word) for w in words)


def is_hallucination(words: list[Word], voicing: Voicing, least_certainty: float) -> bool:
    """Music is heard as hums, or one short word that is a mere guess. Other noise gives a word or two, besides hums and
    repeats, where the detector hardly heard speech, or for far more sound than they would take."""
    hums = all(HUM.fullmatch(word.word) and (word.confidence < SURE_HUM or not voicing.is_clear) for word in words)
    guess = len(words) == 1 and len(words[0].word) <= 3 and words[0].confidence < GUESS and not voicing.is_clear
    spoken = [word.word for word in words if not HUM.fullmatch(word.word)]
    sparse = len(spoken) <= 2 and not voicing.is_clear and voicing.length > max(1, len(spoken)) * LONGEST_WORD
    faint = len(set(spoken)) <= 2 and voicing.certainty < least_certainty
    return bool(words) and (hums or guess or sparse or faint or bool(CREDIT.fullmatch(" ".join(spoken))))
