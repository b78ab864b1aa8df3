"""Finds where a model has fallen silent over clear speech, as it may when a quiet voice follows a loud one."""

from collections.abc import Iterator, Sequence

from streamasr.audio.detector import STEP
from streamasr.audio.segmenter import Activity, Voicing
from streamasr.protocol import Word
from streamasr.recognition.hallucinations import BACKCHANNELS
from streamasr.units import RATE, samples

CLEAR, LONG_ENOUGH, SYLLABLE = 0.7, samples(1200), samples(160)
"""So much sound that is this likely to be speech, with no word, is a dropout. An utterance with no word at all
needs only a syllable's worth."""
BREATH, REACH, MARGIN = samples(100), samples(1500), samples(160)
"""The words next to a dropout are often garbled, so it is widened to the breaths within reach."""


def dropouts(words: list[Word], start: int, end: int, steps: Sequence[Activity]) -> Iterator[tuple[int, int]]:
    """Yield stretches to be heard again on their own, in order. Each begins and ends between words.

    steps: the voice activity of the utterance, which has audio from `start` to `end`.
    """
    least = LONG_ENOUGH if words else SYLLABLE
    if all(word.word in BACKCHANNELS for word in words):  # The model may write one for a whole phrase.
        words = []
    starts, ends = [round(word.start * RATE) for word in words], [round(word.end * RATE) for word in words]
    breaths, done = [step.position for step in steps if step.silence >= BREATH], start
    for left, right in zip([start, *ends], [*starts, end], strict=True):
        if right - left < least or right <= done:
            continue
        between = [step for step in steps if left < step.position <= right]
        clear = [step.position for step in between if step.probability >= CLEAR]
        if len(clear) * STEP >= least and Voicing.of(between).is_clear:
            before = max((at for at in [start, *breaths] if left - REACH <= at < clear[0]), default=left)
            after = min((at for at in [*breaths, end] if clear[-1] <= at <= right + REACH), default=right)
            first = max(done, before - MARGIN, *(at for began, at in zip(starts, ends, strict=True) if began < before))
            done = min(end, after + MARGIN, *(at for at in starts if at >= after))
            yield first, done
