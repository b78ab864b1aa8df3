"""Recordings to learn from, checked."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from streamasr.audio.files import read_audio
from streamasr.errors import StreamasrError
from streamasr.evaluation.manifest import Clip
from streamasr.features.cepstra import Recipe
from streamasr.features.frames import Framer, power_spectrum
from streamasr.protocol import Word
from streamasr.text.spoken import WORD
from streamasr.units import RATE, Floats, samples

QUIETEST, SHORTEST, SHORTEST_WORD, LONGEST = 3 / 32768, samples(100), samples(60), samples(60_000)
COMMAND_FLOOR, SENTENCE_FLOOR = 2e-5, 2e-6
COMMAND_PREEMPHASIS, SENTENCE_PREEMPHASIS = 0.75, 0.97
"""Commands are found and levelled by their peak, which with the usual pre-emphasis would often be a hiss's."""
CONNECTED_WORDS, MOST_COMMANDS = 3, 50
NARROW_BAND, WIDE_BAND = 3800.0, 7600.0
MOST_NAMED = 20


class Example(NamedTuple):
    """`times`, if known, say when each of the words is."""

    name: str
    audio: Floats
    words: tuple[str, ...]
    times: Sequence[Word] = ()

    @property
    def phrase(self) -> str:
        return " ".join(self.words)


def words_in(text: str) -> tuple[str, ...]:
    """Any language will do, so accents and digits stay as they are. Some scripts have marks that are no letters."""
    tokens = text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split()
    return tuple(token.strip('.,;:!?"()') for token in tokens if WORD.search(token))


def fault(example: Example) -> str:
    if not example.words:
        return "has no text"
    if example.audio.size < max(SHORTEST, SHORTEST_WORD * len(example.words) * (not example.times)):
        return f"is too short for its text ({example.audio.size / RATE:.2f} s)"
    if example.audio.size > LONGEST:
        return f"is longer than {LONGEST // RATE} s"
    return "is silent" if not np.ptp(example.audio) >= QUIETEST else ""


def read_examples(clips: Iterable[Clip], track: int = 0) -> list[Example]:
    """Every recording that cannot be used is named, in one error."""
    examples, faults = [], []
    for clip in clips:
        try:
            examples.append(
                Example(
                    str(clip.path),
                    read_audio(clip.path, track),
                    tuple(clip.text.split()) if clip.times else words_in(clip.text),
                    clip.times,
                )
            )
            faults += [f"{clip.path} {reason}"] if (reason := fault(examples[-1])) else []
        except StreamasrError as error:
            faults.append(str(error))
    if faults:
        more = [f"and {len(faults) - MOST_NAMED} more"] if faults[MOST_NAMED:] else []
        raise StreamasrError("\n  ".join(["nothing was trained, because:", *faults[:MOST_NAMED], *more]))
    return examples


def choose_recipe(examples: Sequence[Example], features: str) -> Recipe:
    """Bands that the recordings leave empty, as a telephone's do, are left out."""
    frames = (
        Framer(512, 0.97).push(np.pad(example.audio, (0, 512))) * np.hanning(512)
        for example in examples[:: len(examples) // 50 + 1]
    )
    power = np.sum([power_spectrum(block, 512).sum(axis=0) for block in frames], axis=0)
    high = NARROW_BAND if power[150:].sum() < 1e-4 * power.sum() else WIDE_BAND
    floor, preemphasis = (
        (SENTENCE_FLOOR, SENTENCE_PREEMPHASIS) if is_connected(examples) else (COMMAND_FLOOR, COMMAND_PREEMPHASIS)
    )
    transform: Literal["lpc", "dct"] = "lpc" if features == "lpcc" else "dct"
    return Recipe(
        window=400,
        preemphasis=preemphasis,
        bands=24,
        low=80,
        high=high,
        transform=transform,
        floor=floor,
        round_filters=False,
    )


def is_connected(examples: Sequence[Example]) -> bool:
    """Whether the examples are varied sentences, as opposed to a few commands said over and over."""
    words, phrases = sum(len(example.words) for example in examples), {example.phrase for example in examples}
    return words >= CONNECTED_WORDS * len(examples) and len(phrases) > max(MOST_COMMANDS, len(examples) / 2)
