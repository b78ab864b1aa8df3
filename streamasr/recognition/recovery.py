"""Encodes again the speech in which the model fell silent, stuttered or heard another language."""

from collections.abc import Sequence
from functools import partial

from streamasr.audio.segmenter import Activity
from streamasr.models.encoding import Encoding
from streamasr.recognition.dropouts import dropouts
from streamasr.recognition.stutters import stutters
from streamasr.recognition.utterance import Utterance
from streamasr.units import RATE, Floats

FEWEST_RECOVERED = 2


def after_anchor(utterance: Utterance, encoding: Encoding, start: int, end: int) -> Floats:
    """Return the frames of this audio, as heard after a sentence of the utterance's language."""
    multilingual = utterance.setup.model.head.multilingual
    assert multilingual
    return multilingual.anchored(encoding.audio(start, end), utterance.language)


def recover(utterance: Utterance, encoding: Encoding, steps: Sequence[Activity]) -> None:
    """steps: the utterance's voice activity."""
    for segment in utterance.segments() if encoding.timing.revises else ():
        for find in partial(dropouts, steps=steps), stutters:
            words = [word for word in utterance.heard() if segment[0] <= round(word.start * RATE) < segment[1]]
            for stretch in find(words, *segment):
                hear_again(utterance, encoding, *stretch, has_words=bool(words))


def hear_again(utterance: Utterance, encoding: Encoding, start: int, end: int, has_words: bool) -> None:
    """First it is heard on its own, and then after the anchor."""
    if not (where := utterance.frames_between(start, end)):
        return
    positions, head, language = utterance.positions[where], utterance.setup.model.head, utterance.language
    start, end, gain = positions[0], positions[-1] + encoding.timing.frame, FEWEST_RECOVERED if has_words else 1
    may_insert = has_words and bool(head.following) and not utterance.setup.grammar

    def mends(frames: Floats, suspect: bool) -> bool:
        attempt = where, frames[: len(positions)], gain, suspect
        return utterance.tries(*attempt) or (may_insert and utterance.insert(*attempt))

    if not mends(encoding.alone(start, end, language), suspect=False) and head.multilingual:
        mends(after_anchor(utterance, encoding, start, end), suspect=True)


def keep_to_language(utterance: Utterance, encoding: Encoding) -> None:
    """Frames that stand for another script give poor words in this one, or none."""
    utterance.settle_language()
    if utterance.strayed and (where := utterance.frames_between(utterance.start, utterance.end)):
        positions = utterance.positions[where]
        frames = after_anchor(utterance, encoding, positions[0], positions[-1] + encoding.timing.frame)
        utterance.tries(where, frames[: len(positions)], gain=0)


def hear_opening(utterance: Utterance, encoding: Encoding, start: int) -> None:
    """For a partial only. After the anchor, the model is readier to write in its language, but less exact."""
    multilingual, unsettled = utterance.setup.model.head.multilingual, utterance.unsettled - utterance.first
    positions = [position for position in utterance.positions[unsettled:] if position >= start]
    if multilingual and positions:
        frames = after_anchor(utterance, encoding, positions[0], utterance.end)
        if len(frames := frames[: len(positions)]) == len(positions):
            utterance.preview(frames, suspect=not utterance.is_foreign_scrap)
