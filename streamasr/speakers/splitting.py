"""Splits finals where the speaker changes."""

from collections.abc import Sequence
from itertools import groupby
from statistics import fmean

from msgspec.structs import replace

from streamasr.protocol import Final
from streamasr.text.continued import text_of


def part_of(final: Final, first: int, end: int) -> Final:
    """Return a final for some of the words. Alternatives are of the whole, and only the first part continues."""
    if end - first == len(final.words):
        return final
    words, after = final.words[first:end], len(final.words) - end
    return replace(
        final,
        reason="speaker_change" if after else final.reason,
        start=words[0].start,
        end=words[-1].end,
        text=text_of(word.written for word in words),
        words=words,
        confidence=fmean(word.confidence for word in words),
        alternatives=[],
        continues=final.continues and not first,
        joined=[] if first else final.joined[: max(0, len(final.joined) - after)],
    )


class Splitter:
    """Takes finals in order. No sentence continues another speaker's, or writes their words again."""

    def __init__(self) -> None:
        self._speaker, self._words_in_turn = "", 0

    def split(self, final: Final, speakers: Sequence[str]) -> list[Final]:
        """Return a final for each run of words with one speaker. A word with none is left out."""
        parts, end = [], 0
        for speaker, run in groupby(speakers):
            first, end = end, end + len(list(run))
            if speaker:
                parts.append(self.following(part_of(final, first, end), speaker))
            else:
                self._speaker = ""
        return parts

    def following(self, final: Final, speaker: str) -> Final:
        """Return the final with its label, as it reads after those before it."""
        if speaker != self._speaker:
            self._speaker, self._words_in_turn = speaker, len(final.words)
            return replace(final, speaker=speaker, continues=False, joined=[])
        self._words_in_turn += len(final.words)
        return replace(final, speaker=speaker, joined=final.joined[-self._words_in_turn :])
