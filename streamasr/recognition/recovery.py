"""Encodes again the speech in which the model fell silent, stuttered or heard another language."""

from collections.abc import Sequence

from streamasr.audio.segmenter import Activity
from streamasr.models.encoding import Encoding
from streamasr.recognition.dropouts import dropouts
from streamasr.recognition.stutters import stutters
from streamasr.recognition.utterance import Utterance

FEWEST_RECOVERED = 2


def recover(utterance: Utterance, encoding: Encoding, steps: Sequence[Activity]) -> None:
    """steps: the utterance's voice activity."""
    for stretch in dropouts(utterance.heard(), steps, utterance.start, utterance.end):
        hear_alone(utterance, encoding, *stretch)
    for stretch in stutters(utterance.heard(), utterance.start, utterance.end):
        hear_alone(utterance, encoding, *stretch)


def hear_alone(utterance: Utterance, encoding: Encoding, start: int, end: int) -> None:
    """A stretch that spans segments has been heard on its own already."""
    if where := utterance.frames_between(start, end):
        positions, setup, has_words = utterance.positions[where], utterance.setup, bool(utterance.heard())
        frames = encoding.alone(positions[0], positions[-1] + encoding.timing.frame, utterance.language)
        frames = frames[: len(positions)]
        mended = utterance.tries(where, frames, FEWEST_RECOVERED if has_words else 1)
        if has_words and not mended and setup.model.head.following and not setup.grammar:
            utterance.insert(where, frames, FEWEST_RECOVERED)


def keep_to_language(utterance: Utterance, encoding: Encoding) -> None:
    """Frames that stand for another script give poor words in this one, or none."""
    utterance.settle_language()
    multilingual = utterance.setup.model.head.multilingual
    if multilingual and utterance.strayed and (where := utterance.frames_between(utterance.start, utterance.end)):
        positions = utterance.positions[where]
        audio = encoding.audio(positions[0], positions[-1] + encoding.timing.frame)
        utterance.tries(where, multilingual.anchored(audio, utterance.language)[: len(positions)], gain=0)


def hear_opening(utterance: Utterance, encoding: Encoding, start: int) -> None:
    """For a partial only. After the anchor, the model is readier to write in its language, but less exact."""
    multilingual, unsettled = utterance.setup.model.head.multilingual, utterance.unsettled - utterance.first
    positions = [position for position in utterance.positions[unsettled:] if position >= start]
    if multilingual and positions:
        frames = multilingual.anchored(encoding.audio(positions[0], utterance.end), utterance.language)
        if len(frames := frames[: len(positions)]) == len(positions):
            utterance.preview(frames)
