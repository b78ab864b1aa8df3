"""The one gate that all of a stream's words pass, for its taps too: sleep, the wake phrase and cancelling."""

from collections import deque
from difflib import SequenceMatcher
from math import inf

from streamasr.protocol import Seconds, Word
from streamasr.text.spoken import folded
from streamasr.units import RATE

DRIFT = 0.3
"""How far a word may move when it is heard a second time."""


def repeats(words: list[Word], before: list[Word], moment: Seconds) -> int:
    """Count the leading `words` that repeat those heard `before` a cut at `moment`. A model squeezes its last words
    in early when the audio stops short, and may guess the next, so
    they are matched by their text and not by their times."""
    near = [word.word for word in words[: 1 + sum(word.start < moment + DRIFT for word in words)]]
    matches = SequenceMatcher(None, near, [word.word for word in before], autojunk=False).get_matching_blocks()
    return max([sum(word.end < moment - DRIFT for word in words), *(at + size for at, _, size in matches if size)])


class Gate:
    """It judges words by when they were said, and not by when they were found. Times are on the stream's clock.

    While `sleeping_until` holds a phrase, the gate is shut. An utterance of just that phrase clears it.
    """

    def __init__(self) -> None:
        self.sleeping_until = ""
        self._open_from: Seconds | None = 0.0
        self._awake_until = -inf
        self._before_cut: list[Word] = []
        self.cut_at = 0.0
        self._discarded: deque[tuple[Seconds, Seconds]] = deque(maxlen=100)

    @property
    def is_open(self) -> bool:
        return self._open_from is not None

    def lets_in(self, onset: Seconds, wake: str) -> bool:
        """Whether speech that begins at `onset` is public from its start. wake: the wake phrase, if any."""
        return not self.sleeping_until and (not wake or onset <= self._awake_until)

    def begin(self, start: Seconds, onset: Seconds, wake: str) -> None:
        """An utterance begins, with audio from `start`."""
        if not self.lets_in(onset, wake):
            self._open_from = None
        elif not self.is_open:
            self._open_from = start

    def hear_wake_phrase(self, end: Seconds) -> None:
        if not (self.is_open or self.sleeping_until):
            self._open_from = end

    def end(self, words: list[Word], awake_until: Seconds) -> None:
        """An utterance has ended. Speech that begins by `awake_until` needs no wake phrase."""
        if folded(" ".join(word.word for word in words)) == self.sleeping_until:
            self.sleeping_until = ""
        if self.is_open:
            self._awake_until = max(self._awake_until, awake_until)

    def sleep(self, until: str) -> None:
        """Call this between utterances."""
        self.sleeping_until, self._awake_until = until, -inf

    def cut(self, words: list[Word], moment: Seconds) -> None:
        """An utterance was broken off at `moment`. The next one hears these last `words` of it again."""
        self._before_cut, self.cut_at = words, moment

    def discard(self, start: Seconds, end: Seconds) -> None:
        """Cancel the utterances that began in this stretch and have no final yet. Any thread may call this."""
        self._discarded.append((start, end))

    def discards(self, onset: Seconds) -> bool:
        return any(start - DRIFT <= onset < end for start, end in self._discarded.copy())

    def admit(self, words: list[Word], start: Seconds) -> list[Word]:
        """Return those that may be published, of the words of an utterance with audio from `start`."""
        if self._open_from is None:
            return []
        words = [word for word in words if (word.start + word.end) / 2 >= self._open_from]
        return words[repeats(words, self._before_cut, self.cut_at) :] if start < self.cut_at - 1 / RATE else words
