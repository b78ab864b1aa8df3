"""Records examples of a user's phrases."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import soxr

from streamasr.audio.detector import STEP, Detector
from streamasr.audio.ring import Ring
from streamasr.audio.segmenter import Activity
from streamasr.errors import StreamasrError
from streamasr.training.examples import LONGEST, Example, fault, words_in
from streamasr.units import RATE, Floats, samples

PAUSE, LONGEST_PHRASE = samples(600), samples(6000)


def utterances(ring: Ring) -> Iterator[Floats]:
    """Yield each stretch of speech, with the margins that a live stream would give it."""
    resampler, detector, activity = soxr.ResampleStream(ring.rate, RATE, 1), Detector(), Activity()
    audio, dropped, position, start = np.zeros(0, np.float32), 0, 0, None
    for block in ring:
        if isinstance(block, np.ndarray):
            audio = np.concatenate([audio, resampler.resample_chunk(block)])
        while position + STEP <= dropped + audio.size:
            position += STEP
            activity = activity.after(detector.push(audio[position - dropped - STEP : position - dropped])[0])
            if start is None and activity.speaking:
                start = activity.audio_start
            elif start is not None and activity.silence >= PAUSE:
                yield audio[max(0, start - dropped) : activity.audio_end - dropped]
                audio, dropped, start = audio[position - dropped :], position, None
        if audio.size > LONGEST:
            audio, dropped = audio[LONGEST // 2 :], dropped + LONGEST // 2


def record(ring: Ring, phrases: Sequence[str], each: int, say: Callable[[str], None]) -> Iterator[Example]:
    """Ask for the phrases in turn, so that no two examples of one are said in the same breath."""
    heard, asked = utterances(ring), [*phrases] * each
    for number, phrase in enumerate(asked, 1):
        reason = "not yet said"
        while reason:
            say(f"[{number}/{len(asked)}] Say: {phrase}")
            if (audio := next(heard, None)) is None:
                raise StreamasrError(f"the audio ended after {number - 1} of {len(asked)} examples")
            example = Example(f"{number:03}.wav", audio, words_in(phrase))
            if reason := "is too long" if audio.size > LONGEST_PHRASE else fault(example):
                say(f"That {reason}. Once more.")
        yield example
