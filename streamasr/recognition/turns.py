"""Tells when someone has begun to speak, and when they have finished."""

from collections.abc import Callable
from math import inf

from streamasr.protocol import Event, Seconds, Turn, Word
from streamasr.text.continued import rewritten, text_of
from streamasr.text.tokens import capitalised

MAX_WORDS = 1000
"""A longer turn is ended with its next final."""


class Turns:
    """A turn may span several utterances, and may end within one. discarded: whether speech that began then has
    been cancelled."""

    def __init__(self, emit: Callable[[Event], None], discarded: Callable[[Seconds], bool]) -> None:
        self._emit, self._discarded = emit, discarded
        self._finals: list[Word] = []
        self._words: list[Word] = []
        self._start: Seconds | None = None
        self._told = self._heard = -inf
        self._deadline = inf

    @property
    def active(self) -> bool:
        return self._start is not None

    def begin(self, word_start: Seconds, onset: Seconds) -> None:
        """A word confirms the speech from `onset` on, unless it belongs to a turn that has ended."""
        if not self.active and word_start >= self._told:
            self._start = onset if onset >= self._told else word_start
            self._emit(Turn(True, "", self._start))

    def hear(self, words: list[Word], joined: list[str], final: bool = False) -> None:
        """Take the utterance's words from a final pass, as written, and how they read with those before."""
        together = self._finals + words
        if self._finals and joined:  # A turn begins with a capital, even if its sentence began before it.
            opening = together[0].written[:1].isupper()
            first, *rest = rewritten(together, joined[-len(together) :])
            together = [*rewritten([first], [capitalised(first.written) if opening else first.written]), *rest]
        self._words = [word for word in together if (word.start + word.end) / 2 >= self._told]
        if final:
            self._finals = self._words
        if self._text:
            self.begin(max(self._told, self._words[0].start), self._words[0].start)
        if len(self._finals) > MAX_WORDS:
            self.end(self._finals[-1].end)

    @property
    def _text(self) -> str:
        return text_of(word.written for word in self._words)

    def pause(self, speech_end: Seconds, wait: Seconds | None) -> None:
        """All the speech up to `speech_end` has been heard. wait: after the last word, if the utterance has any."""
        self._heard = speech_end
        if self._words and wait is not None:
            self._deadline = self._words[-1].end + wait
        elif self._deadline == inf:
            self._deadline = speech_end

    def follow(self, now: Seconds, speech_end: Seconds) -> None:
        if now >= self._deadline and speech_end <= self._heard:
            self.end(speech_end)

    def end(self, speech_end: Seconds, cancelled: bool = False) -> None:
        """Words that begin before `speech_end` will be no part of the next turn."""
        if self._start is not None:
            start, end = (self._words[0].start, self._words[-1].end) if self._words else (self._start, speech_end)
            self._emit(
                Turn(False, "" if cancelled or self._discarded(self._start) else self._text, start, max(start, end))
            )
            self._told = speech_end
        self._finals, self._words, self._start, self._deadline = [], [], None, inf
