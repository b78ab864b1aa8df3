"""One utterance: searches its frames, and reads words off the result."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from streamasr.audio.segmenter import MAX_LENGTH
from streamasr.models.encoding import Encoding, View
from streamasr.models.model import Timing
from streamasr.protocol import Seconds, Word
from streamasr.recognition.setup import Setup
from streamasr.search.lattice import POSTERIOR_SCALE, Lattice
from streamasr.search.pruning import Pruning
from streamasr.search.space import Decoder
from streamasr.units import RATE, Floats, samples

LAST_SETTLED = MAX_LENGTH - samples(3000)
"""An overlong utterance is cut between two words, which must be found among frames that the search can take back."""
FEWEST_RECOVERED = 2


class Hypothesis(NamedTuple):
    """`rejected` means that there was speech, and the grammar or the trained model has nothing like it."""

    words: list[Word]
    lattice: Lattice | None = None
    rejected: bool = False


def timed_words(lattice: Lattice, timing: Timing, positions: Sequence[int], start: int, end: int) -> list[Word]:
    """Return the best path's words, kept within `start` and `end`. positions: each frame's."""

    def position(frame: int, shift: int) -> int:
        return min(end, max(start, positions[min(frame, len(positions) - 1)] + shift))

    starts = [position(span.first_frame, -timing.word_lead) for span in lattice.best]
    rows = zip(lattice.best, starts, [*starts[1:], end], lattice.confidences(POSTERIOR_SCALE), strict=False)
    return [
        Word(span.word, first / RATE, max(first, min(position(span.last_frame, timing.word_tail), limit)) / RATE, share)
        for span, first, limit, share in rows
    ]


class Utterance:
    """Its frames are the encoding's from number `first` on. They cover the audio from position `start` to `end`."""

    def __init__(self, setup: Setup, encoding: Encoding, first: int) -> None:
        self.setup, self.first, self._encoding = setup, first, encoding
        self.start = self.end = encoding.position(first)
        self.positions: list[int] = []
        self._keeps_frames = encoding.timing.revises or setup.strategy.needs_frames or bool(setup.on_frames)
        self._hypotheses: dict[tuple[Decoder, bool], Hypothesis] = {}
        self._begin_searches()

    def _begin_searches(self) -> None:
        spaces, decoder, pruning = self.setup.spaces, self.setup.model.head.decoder, self.setup.pruning
        self._words = decoder(spaces.words, pruning)
        self._free = decoder(spaces.free, pruning) if spaces.free else None
        self._keywords = decoder(spaces.keywords, pruning) if spaces.keywords else None
        self._settled: list[Floats] = []
        self._unsettled: Floats = np.zeros((0, 0), np.float32)

    @property
    def active(self) -> int:
        return self._words.active

    @property
    def unsettled(self) -> int:
        """The number of the first frame that may be needed again."""
        return self.first + self._words.settled_frames

    @property
    def following(self) -> int:
        """The number of the frame after its last."""
        return self.first + len(self.positions)

    def audio(self, start: Seconds, end: Seconds) -> Floats:
        return self._encoding.audio(max(self.start, round(start * RATE)), min(self.end, round(end * RATE)))

    def advance(self, view: View, until: float, speech_end: int, pruning: Pruning) -> None:
        """Search the view's frames up to position `until`. Those after `speech_end` may yet go to the next
        utterance, and so stay unsettled."""
        positions, values = self._encoding.read(view, self.unsettled, until)
        limit = min(speech_end, self.start + LAST_SETTLED)
        settled = sum(position < limit for position in positions[: max(0, view.settled - self.unsettled)])
        self.positions[self._words.settled_frames :] = positions
        self._search(values, settled, pruning)
        self.end = min(view.heard, self.end)

    def _search(self, values: Floats, settled: int, pruning: Pruning) -> None:
        self._hypotheses.clear()
        self._unsettled = values[settled:].copy()
        if self._keeps_frames:
            self._settled.append(values[:settled].copy())
        if self.positions:
            self.end = self.positions[-1] + self._encoding.timing.frame
            for search in filter(None, (self._words, self._free, self._keywords)):
                search.pruning = pruning
                search.advance(values, settled)

    def recover(self, start: int, end: int) -> None:
        """Encode the audio between two positions on its own, and take those frames if they give more words."""
        timing, frames, end_was = self._encoding.timing, self.frames(), self.end
        first, last = (sum(at < position for at in self.positions) for position in (start, end))
        last = min(last, first + timing.window // timing.frame)
        if first >= last or self.positions[last - 1] - self.positions[first] != (last - first - 1) * timing.frame:
            return  # It spans segments, each of which has been heard on its own.
        alone = self._encoding.alone(self.positions[first], self.positions[last - 1] + timing.frame)[: last - first]
        words, settled, pruning = len(self.heard()), self._words.settled_frames, self._words.pruning
        for attempt in np.concatenate([frames[:first], alone, frames[first + len(alone) :]]), frames:
            self._begin_searches()
            self._search(attempt, settled, pruning)
            self.end = end_was
            if len(self.heard()) >= words + FEWEST_RECOVERED:
                break

    def cut(self, position: int) -> None:
        """Give back the frames from about `position` on. They are parted between two words, or clear of any."""
        timing, settled = self._encoding.timing, self._words.settled_frames
        wanted = max(settled, sum(at < position for at in self.positions))
        if wanted >= len(self.positions) or not (lattice := (self._free or self._words).leading()):
            return
        places = [(a.last_frame + b.first_frame + 1) // 2 for a, b in pairwise(lattice.best)]
        margin = timing.word_tail // timing.frame
        if not any(span.first_frame - margin < wanted <= span.last_frame + margin for span in lattice.best):
            places.append(wanted)
        places += [max(0, span.first_frame - margin) for span in lattice.best[:1]] + [len(self.positions)]
        count = min((place for place in places if place >= settled), key=lambda place: abs(place - wanted))
        end = self.end
        del self.positions[count:]
        self._search(self._unsettled[: count - settled], 0, self._words.pruning)
        self.end = min(end, self.end) if count else self.start

    def frames(self) -> Floats:
        """Return all the frames, which are kept only where something may need them."""
        return np.concatenate([*self._settled, self._unsettled])

    def words(self, ended: bool) -> Hypothesis:
        """Return the words so far, or what they would be if the utterance `ended` here."""
        return self._read(self._words, ended)

    def heard(self) -> list[Word]:
        """Return the words so far, whatever a grammar makes of them."""
        return self._read(self._free or self._words, ended=False).words

    def keywords(self) -> list[Word]:
        """Return the words of the search that favours keywords."""
        return self._read(self._keywords, ended=True).words if self._keywords else []

    def _read(self, search: Decoder, ended: bool) -> Hypothesis:
        if (search, ended) not in self._hypotheses:
            self._hypotheses[search, ended] = self._hypothesis(search, ended) if self.positions else Hypothesis([])
        return self._hypotheses[search, ended]

    def _hypothesis(self, search: Decoder, ended: bool) -> Hypothesis:
        setup, rejection = self.setup, self.setup.model.head.rejection
        rival = self._free if search is self._words else None
        lattice = search.ended() if ended else None
        # Pruning may have left no path at a word's end, which only a grammar takes for an answer.
        if not lattice and not (ended and rival):
            lattice = search.leading()
        if rival and (free := self._read(rival, ended=False).lattice):
            letters = sum(len(span.word) for span in lattice.best) if lattice else 0
            margin = rejection.margin + rejection.margin_per_letter * letters
            if not (lattice and letters and free.best) or free.score - lattice.score > margin:
                return Hypothesis([], rejected=bool(free.best))
        if not lattice:
            return Hypothesis([])
        if ended and search is self._words:
            if setup.results.reject and lattice.mismatch > rejection.max_mismatch:
                return Hypothesis([], rejected=True)
            lattice = setup.strategy(lattice, self.frames, search.pruning)
        return Hypothesis(timed_words(lattice, self._encoding.timing, self.positions, self.start, self.end), lattice)

    def is_complete_command(self) -> bool:
        grammar = self.setup.grammar
        words = [word.word for word in self.words(ended=True).words] if grammar else []
        return bool(grammar and words and grammar.is_complete(words))
