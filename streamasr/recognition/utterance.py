"""One utterance: searches its frames, and reads words off the result."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamasr.audio.segmenter import MAX_LENGTH
from streamasr.language.spoken_language import script_of, scripts_for, scripts_in
from streamasr.models.encoding import Encoding, View
from streamasr.models.model import Timing
from streamasr.models.searches import Searches
from streamasr.protocol import Word
from streamasr.recognition.setup import Setup
from streamasr.search.lattice import POSTERIOR_SCALE, Lattice
from streamasr.search.pruning import Pruning
from streamasr.search.space import Decoder
from streamasr.units import RATE, Floats, samples

LAST_SETTLED = MAX_LENGTH - samples(3000)
"""An overlong utterance is cut between two words, which must be found among frames that the search can take back."""
FEWEST_RECOVERED = 2


class Hypothesis(NamedTuple):
    words: list[Word]
    lattice: Lattice | None = None
    rejected: bool = False


def timed_words(lattice: Lattice, timing: Timing, positions: Sequence[int], start: int, end: int) -> list[Word]:
    """Return the best path's words, kept within `start` and `end`. positions: each frame's."""

    def position(frame: int, shift: int) -> int:
        return min(end, max(start, positions[min(frame, len(positions) - 1)] + shift))

    starts, words = [position(span.first_frame, -timing.word_lead) for span in lattice.best], []
    rows = zip(lattice.best, starts, [*starts[1:], end], lattice.confidences(POSTERIOR_SCALE), strict=False)
    for span, first, limit, confidence in rows:
        last = max(first, min(position(span.last_frame, timing.word_tail), limit))
        words.append(Word(span.word, first / RATE, last / RATE, confidence, span.written))
    return words


class Utterance:
    """Its frames are the encoding's from number `first` on. They cover the audio from position `start` to `end`.

    earlier: the decoder whose frames they go straight on from, in the same segment.
    """

    def __init__(self, setup: Setup, encoding: Encoding, first: int, earlier: Decoder | None, language: str) -> None:
        self.setup, self.first, self.language = setup, first, language
        self._encoding, self._earlier = encoding, earlier
        self._scripts = None if setup.follows_language else frozenset([script_of(language), "LATIN"])
        self.start = self.end = encoding.position(first)
        self.positions: list[int] = []
        self._hypotheses: dict[tuple[Decoder, bool], Hypothesis] = {}
        self.searches = self._new_searches()

    def _new_searches(self) -> Searches:
        setup, head = self.setup, self.setup.model.head
        banned = head.multilingual.banned(self.language, self._scripts) if head.multilingual else None
        keep = self._encoding.timing.revises or setup.strategy.needs_frames or bool(setup.on_frames)
        return Searches(head, setup.spaces, setup.pruning, self._earlier, banned, keep)

    @property
    def unsettled(self) -> int:
        """The number of the first frame that may be needed again."""
        return self.first + self.searches.words.settled_frames

    def advance(self, view: View, until: float, speech_end: int, pruning: Pruning) -> None:
        """Search the view's frames up to position `until`. Those after `speech_end` may yet go to the next
        utterance, and so stay unsettled."""
        positions, values = self._encoding.read(view, self.unsettled, until)
        limit = min(speech_end, self.start + LAST_SETTLED)
        settled = sum(position < limit for position in positions[: max(0, view.settled - self.unsettled)])
        self.positions[self.unsettled - self.first :] = positions
        if self.positions:
            self.end = min(view.heard, self.positions[-1] + self._encoding.timing.frame)
            self._search(values, settled, pruning)

    def _search(self, values: Floats, settled: int, pruning: Pruning) -> None:
        self._hypotheses.clear()
        self.searches.advance(values, settled, pruning)

    def _search_again(self, frames: Floats) -> None:
        before, self.searches = self.searches.words, self._new_searches()
        self._search(frames, before.settled_frames, before.pruning)

    def recover(self, start: int, end: int) -> None:
        """Encode the audio between two positions on its own, and take those frames if they give more words."""
        timing, frames, words = self._encoding.timing, self.searches.frames(), len(self.heard())
        first, last = (sum(at < position for at in self.positions) for position in (start, end))
        last = min(last, first + timing.window // timing.frame)
        if first >= last or self.positions[last - 1] - self.positions[first] != (last - first - 1) * timing.frame:
            return  # It spans segments, each of which has been heard on its own.
        alone = self._encoding.alone(self.positions[first], self.positions[last - 1] + timing.frame)[: last - first]
        self._search_again(np.concatenate([frames[:first], alone, frames[first + len(alone) :]]))
        if len(self.heard()) < words + FEWEST_RECOVERED:
            self._search_again(frames)

    def settle_language(self) -> None:
        """Search again if the words are in another language, or are too few to be in another script."""
        if multilingual := self.setup.model.head.multilingual:
            words, before = [word.word for word in self.heard()], self.language
            self.language = multilingual.identify(words, before) if self.setup.follows_language else before
            scripts = scripts_for(self.language, words)
            if self.language != before or not scripts_in("".join(words)) <= scripts:
                self._scripts = scripts
                self._search_again(self.searches.frames())

    def cut(self, position: int) -> None:
        """Give back the frames from about `position` on. They are parted between two words, or clear of any."""
        timing, searches, settled = self._encoding.timing, self.searches, self.unsettled - self.first
        wanted = max(settled, sum(at < position for at in self.positions))
        if wanted >= len(self.positions) or not (lattice := searches.free.leading(rivals=False)):
            return
        places = [*lattice.breaks(wanted, margin=timing.word_tail // timing.frame), len(self.positions)]
        count = min((place for place in places if place >= settled), key=lambda place: abs(place - wanted))
        del self.positions[count:]
        self._search(searches.unsettled[: count - settled], 0, searches.words.pruning)
        self.end = min(self.end, self.positions[-1] + timing.frame) if count else self.start

    def words(self, ended: bool) -> Hypothesis:
        """Return the words so far, or what they would be if the utterance `ended` here."""
        return self._read(self.searches.words, ended)

    def heard(self) -> list[Word]:
        """Return the words so far, whatever a grammar makes of them. It is quick, for it gives no confidences."""
        lattice = self.searches.free.leading(rivals=False) if self.positions else None
        return timed_words(lattice, self._encoding.timing, self.positions, self.start, self.end) if lattice else []

    def weighed(self) -> list[Word]:
        """The same, with their confidences."""
        return self._read(self.searches.free, ended=False).words

    def keywords(self) -> list[Word]:
        """Return the words of the search that favours keywords."""
        return self._read(self.searches.keywords, ended=True).words if self.searches.keywords else []

    def _read(self, decoder: Decoder, ended: bool) -> Hypothesis:
        if (decoder, ended) not in self._hypotheses:
            self._hypotheses[decoder, ended] = self._hypothesis(decoder, ended) if self.positions else Hypothesis([])
        return self._hypotheses[decoder, ended]

    def _hypothesis(self, decoder: Decoder, ended: bool) -> Hypothesis:
        setup, (lattice, rejected) = self.setup, self.searches.result(decoder, ended)
        if not lattice:
            return Hypothesis([], rejected=rejected)
        if ended and decoder is self.searches.words:
            if setup.results.reject and lattice.mismatch > setup.model.head.rejection.max_mismatch:
                return Hypothesis([], rejected=True)
            lattice = setup.strategy(lattice, self.searches.frames, decoder.pruning)
        return Hypothesis(timed_words(lattice, self._encoding.timing, self.positions, self.start, self.end), lattice)

    def is_complete_command(self) -> bool:
        grammar = self.setup.grammar
        words = [word.word for word in self.words(ended=True).words] if grammar else []
        return bool(grammar and words and grammar.is_complete(words))
