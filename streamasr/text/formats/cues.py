"""Subtitles' cues, and how long each is shown."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby
from math import inf
from operator import attrgetter
from typing import NamedTuple

from streamasr.protocol import Final, Seconds
from streamasr.text.formats.cutting import MAX_SECONDS, MIN_SECONDS, Layout, cut
from streamasr.text.formats.sentences import LONG_PAUSE, Sentence, label, sentences

READING_SPEED = 15
"""Characters a second."""
FLICKER = 0.3
"""A cue stays through a shorter gap before the next."""
SLIP = 0.1
"""Words' times may overlap by so much when nobody talks over anybody."""
DEFAULT_LAYOUT = Layout()


class Cue(NamedTuple):
    start: Seconds
    end: Seconds
    text: str
    speaker: str = ""


def scenes(spoken: Iterable[Sentence]) -> Iterator[tuple[list[Sentence], Seconds]]:
    """Yield the sentences between two long pauses, which can be subtitled on their own, and when the next begin."""
    scene: list[Sentence] = []
    end = -inf
    for sentence in spoken:
        if scene and sentence.start - end >= LONG_PAUSE:
            yield scene, sentence.start
            scene = []
        scene.append(sentence)
        end = max(end, sentence.end)
    if scene:
        yield scene, inf


def spoken_cues(scene: list[Sentence], since: Seconds, layout: Layout, labelled: bool) -> Iterator[Cue]:
    """Yield cues with the times of their speech. labelled: each leaves room for a label."""
    turns = [list(turn) for _, turn in groupby(sorted(scene, key=attrgetter("start")), attrgetter("speaker"))]
    for turn, until in zip(turns, [*(turn[0].start for turn in turns[1:]), inf], strict=True):
        speaker = turn[0].speaker
        for text, start, end in cut(turn, since, until, layout, labelled * len(label(speaker))):
            yield Cue(start, end, text, speaker)
        since = max(since, turn[-1].end)


def stretched(cue: Cue, since: Seconds, until: Seconds) -> Cue:
    """Keep a cue for as long as it takes to read, within the time that is free. If that is too short, begin early."""
    end = max(cue.end, cue.start + max(MIN_SECONDS, len(cue.text) / READING_SPEED))
    end = min(until if until - end < FLICKER else end, cue.start + MAX_SECONDS)
    return cue._replace(start=min(cue.start, max(since, end - MIN_SECONDS)), end=end)


def timed(spoken: list[Cue], since: Seconds, until: Seconds) -> list[Cue]:
    """A cue must be gone as its speaker's next begins. Unless they talk at once, it also gives way to another's.
    So the last is timed first."""
    spoken_starts = [cue.start for cue in spoken]
    quiet_since = list(accumulate((cue.end for cue in spoken), max, initial=since))
    shown = [*spoken, Cue(until, until, "")]
    next_own: dict[str, Seconds] = {}
    for index, cue in reversed(list(enumerate(spoken))):
        slip = min(SLIP, (cue.end - cue.start) / 2)
        interrupts = cue.start < quiet_since[index] - slip
        following = shown[-1 if interrupts else bisect_left(spoken_starts, cue.end - slip, index + 1)]
        shown[index] = stretched(cue, quiet_since[index], min(following.start, next_own.get(cue.speaker, inf)))
        next_own[cue.speaker] = shown[index].start
    return shown[:-1]


def cues(finals: Iterable[Final], layout: Layout = DEFAULT_LAYOUT, labelled: bool = False) -> Iterator[Cue]:
    """Yield cues in the order of their starts. Two overlap only where two people speak at once.

    finals: in the order of their starts. labelled: a cue's text begins with its speaker, if that has changed.
    """
    since, speaker = 0.0, ""
    for scene, until in scenes(sentences(finals)):
        spoken = []
        for cue in sorted(spoken_cues(scene, since, layout, labelled), key=attrgetter("start")):
            named = labelled and cue.speaker != speaker
            spoken.append(cue._replace(text=label(cue.speaker) + cue.text) if named else cue)
            speaker = cue.speaker
        shown = timed(spoken, since, until)
        yield from shown
        since = max(cue.end for cue in shown)
