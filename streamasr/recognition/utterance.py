"""One utterance: searches its frames, and reads words off the result."""

from bisect import bisect, bisect_left
from collections.abc import Collection
from functools import partial, reduce
from math import inf
from typing import NamedTuple

import numpy as np

from streamasr.audio.segmenter import MAX_LENGTH, POST_ROLL
from streamasr.language.spoken_language import is_sentence, keeps_to, may_change, scripts_for
from streamasr.models.encoding import Encoding, View
from streamasr.models.searches import Searches
from streamasr.protocol import Seconds, Word
from streamasr.recognition.hallucinations import LAST_WORD, without_run_on
from streamasr.recognition.hypothesis import Hypothesis, timed_words
from streamasr.recognition.joins import Join
from streamasr.recognition.rejection import judge
from streamasr.recognition.setup import Setup
from streamasr.recognition.stutters import merit
from streamasr.search.lattice import Span
from streamasr.search.pruning import Pruning
from streamasr.search.space import Decoder, Earlier
from streamasr.text.english.spelled import parted, with_signs_said
from streamasr.text.figures import FIGURES, unfused, with_times
from streamasr.text.readings import as_said
from streamasr.units import RATE, Floats, samples

LAST_SETTLED = MAX_LENGTH - samples(3000)
"""An overlong utterance is cut between two words, which must be found among frames that the search can take back."""
FIRST_WORD = samples(400)


class Onset(NamedTuple):
    """Where an utterance's speech begins, and where the sound does that may be part of it."""

    speech: int
    sound: int


class BestPath(NamedTuple):
    words: list[Word]
    score: float


class Utterance:
    """Its frames are the encoding's from number `first` on. They cover the audio from position `start` to `end`.

    join: to the utterance whose frames they go straight on from, in the same segment.
    joined: the last word of that one and the first of this, as they are heard together.
    _seams: the first frame of each later segment, and what was the `_late_frame` of the segment before.
    """

    def __init__(
        self, setup: Setup, encoding: Encoding, first: int, onset: Onset, join: Join | None, language: str
    ) -> None:
        self.setup, self.first, self.language = setup, first, language
        self._encoding, self._join = encoding, join
        due = (onset.speech + FIRST_WORD - encoding.position(first)) // encoding.timing.frame
        self._earlier = Earlier(join.decoder, due) if join else None
        self._expected, self._sound_start = language, onset.sound
        self._scripts = self._any_scripts = None if setup.follows_language else scripts_for(language, sentence=True)
        self.start = self.end = self._speech_end = encoding.position(first)
        self.positions: list[int] = []
        self.joined: list[Span] = []
        self._seams: dict[int, int] = {}
        self._is_cut = False
        self._recovered: list[tuple[Seconds, Seconds, list[Word]]] = []
        self._hypotheses: dict[tuple[Decoder, bool], Hypothesis] = {}
        self._best: BestPath | None = None
        self.searches = self._new_searches(self._earlier, self._seams)

    def _new_searches(self, earlier: Earlier | None = None, seams: Collection[int] = ()) -> Searches:
        setup, head = self.setup, self.setup.model.head
        banned = partial(head.multilingual.banned, self._scripts) if head.multilingual else None
        keep = self._encoding.timing.revises or setup.strategy.needs_frames or bool(setup.on_frames)
        return Searches(head, setup.spaces, setup.pruning, earlier, banned, seams, keep)

    @property
    def unsettled(self) -> int:
        """The number of the first frame that may be needed again."""
        return self.first + self.searches.words.settled_frames

    @property
    def _late_frame(self) -> int:
        """No word of the speech so far can have begun at this frame or later."""
        return bisect(self.positions, self._speech_end - LAST_WORD)

    def segments(self) -> list[tuple[int, int]]:
        """Return where its audio in each segment starts and ends. Only one that outlasts a long pause has several."""
        seams = [seam for seam in self._seams if seam < len(self.positions)]
        starts = [self.start, *(self.positions[seam] for seam in seams)]
        ends = [*(self.positions[seam - 1] + self._encoding.timing.frame for seam in seams), self.end]
        return list(zip(starts, ends, strict=True))

    def advance(self, view: View, until: float, speech_end: int, pruning: Pruning) -> None:
        """Search the view's frames up to position `until`. Those after `speech_end` may yet go to the next
        utterance, and so stay unsettled."""
        if speech_end > self._speech_end and self.strayed:  # The word or two have gone on.
            self._scripts = self._any_scripts
            self._search_again(self.searches.frames())
        if (seam := self._encoding.first - self.first) > max(self._seams, default=0):
            self._seams[seam] = self._late_frame
        positions, values = self._encoding.read(view, self.unsettled, until)
        if self._join:
            self._join.refresh(self._encoding, view)
        self._speech_end, limit = speech_end, min(speech_end, self.start + LAST_SETTLED)
        settled = sum(position < limit for position in positions[: max(0, view.settled - self.unsettled)])
        self.positions[self.unsettled - self.first :] = positions
        if self.positions:
            self.end = min(view.heard, self.positions[-1] + self._encoding.timing.frame)
            self._search(values, settled, pruning._replace(tentative=view is not self._encoding.final and not settled))

    def _search(self, values: Floats, settled: int, pruning: Pruning) -> None:
        self._hypotheses, self._best = {}, None
        self.searches.advance(values, settled, pruning)

    def _search_again(self, frames: Floats) -> None:
        before, self.searches = self.searches.words, self._new_searches(self._earlier, self._seams)
        self._search(frames, before.settled_frames, before.pruning)

    def frames_between(self, start: int, end: int) -> slice | None:
        """Return those between two positions, up to a window of them. None if they span segments."""
        timing = self._encoding.timing
        first, last = (bisect_left(self.positions, position) for position in (start, end))
        last = min(last, first + timing.window // timing.frame)
        whole = first < last and self.positions[last - 1] - self.positions[first] == (last - first - 1) * timing.frame
        return slice(first, last) if whole else None

    @property
    def score(self) -> float:
        """The best free path's. A transducer's is above zero if the model is sure of most of its labels."""
        return self._best_path().score

    def tries(self, where: slice, frames: Floats, gain: int, suspect: bool = False) -> bool:
        """Take these frames in place of its own, if the words then `gain` so much in merit.

        suspect: the model may make words up from them. It is unsure of those, so they would lower the score.
        """
        old, before, score = self.searches.frames(), merit(self.heard()), self.score if suspect else -inf
        self._search_again(np.concatenate([old[: where.start], frames, old[where.start + len(frames) :]]))
        if not (better := merit(self.heard()) >= before + gain and self.score >= score):
            self._search_again(old)
        return better

    def preview(self, frames: Floats, suspect: bool) -> None:
        """Take these in place of its last unsettled frames, until the next pass."""
        old, pruning, score = self.searches.unsettled, self.searches.words.pruning, self.score if suspect else -inf
        self._search(np.concatenate([old[: -len(frames)], frames]), 0, pruning)
        if self.score < score:
            self._search(old, 0, pruning)

    def insert(self, where: slice, frames: Floats, gain: int, suspect: bool) -> bool:
        """Put the words of a search that begins with these frames in among the others, if they are so many more."""
        timing, positions, apart = self._encoding.timing, self.positions[where], self._new_searches()
        start, end = positions[0], positions[-1] + timing.frame
        apart.advance(frames, 0, self.searches.words.pruning)
        if not (lattice := apart.words.ended()) or (suspect and lattice.score < 0):
            return False
        found = timed_words(lattice, timing, positions, start, end)
        if more := len(found) >= gain + sum(start <= word.start * RATE < end for word in self.heard()):
            self._recovered.append((start / RATE, end / RATE, as_said(found, self.language)))
            self._hypotheses.clear()
        return more

    def _with_recovered(self, words: list[Word]) -> list[Word]:
        for start, end, found in self._recovered:
            kept = [word for word in found if (word.start + word.end) / 2 * RATE < self.end]
            words = [*(w for w in words if w.start < start), *kept, *(w for w in words if w.start >= end)]
        return words

    def settle_language(self) -> None:
        """Search again if the words are too few to be in another script, or mix theirs."""
        if multilingual := self.setup.model.head.multilingual:
            words, before = [word.word for word in self.heard()], self._expected
            self.language = multilingual.identify(words, before) if self.setup.follows_language else before
            if self.language != before and not may_change(self.language, before, self.weighed()):
                self.language = before
            if not keeps_to(self.language, words):
                self._scripts = scripts_for(self.language, is_sentence(words))
                self._search_again(self.searches.frames())

    @property
    def is_foreign_scrap(self) -> bool:
        """Whether the words so far are in another script, and too few to change the language."""
        words = [word.word for word in self.heard()] if self.setup.model.head.multilingual else []
        return not (is_sentence(words) or keeps_to(self.language, words))

    @property
    def strayed(self) -> bool:
        """Whether the model has had to be kept from another script."""
        return self._scripts != self._any_scripts

    def cut(self, position: int) -> None:
        """Give back the frames from about `position` on. They are parted between two words, or clear of any."""
        timing, searches, settled = self._encoding.timing, self.searches, self.unsettled - self.first
        wanted = max(settled, sum(at < position for at in self.positions))
        if wanted >= len(self.positions) or not (lattice := searches.free.leading(rivals=False)):
            return
        places = [*lattice.breaks(wanted, margin=timing.word_tail // timing.frame), len(self.positions)]
        count = min((place for place in places if place >= settled), key=lambda place: abs(place - wanted))
        self._is_cut = count < len(self.positions)
        del self.positions[count:]
        self.end = min(self.end, self.positions[-1] + timing.frame) if count else self.start
        self._search(searches.unsettled[: count - settled], 0, searches.words.pruning)

    def hear_join(self) -> None:
        """Hear the words on either side of its start together, until they are settled."""
        if self._join and self._encoding.timing.joins and not self.setup.grammar and (words := self.heard()):
            count = bisect(self.positions, words[:2][-1].end * RATE)
            self.joined = self._join.words(self.searches.frames()[:count])
            if self.searches.words.settled_frames >= count:
                self._join = None

    def join(self) -> Join:
        """Return what the next utterance needs of this one, if it goes straight on."""
        return Join(self.searches.free, self.unsettled, self.searches.unsettled)

    def words(self, ended: bool) -> Hypothesis:
        """Return the words so far, or what they would be if the utterance `ended` here."""
        return self._read(self.searches.words, ended)

    def heard(self) -> list[Word]:
        """Return the words so far, whatever a grammar makes of them. It is quick, for it gives no confidences."""
        return self._best_path().words

    def _best_path(self) -> BestPath:
        if self._best is None:
            self._best = BestPath([], -inf)
            if self.positions and (lattice := self.searches.free.leading(rivals=False)):
                words = timed_words(lattice, self._encoding.timing, self.positions, self.start, self.end)
                self._best = BestPath(words, lattice.score)
        return self._best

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
        setup, searches = self.setup, self.searches
        restricted = decoder is searches.words and decoder is not searches.free
        lattice = decoder.ended() if ended else None
        # Pruning may have left no path at a word's end, which only a grammar takes for an answer.
        if not lattice and not (ended and restricted):
            lattice = decoder.leading()
        if lattice and setup.model.head.multilingual:
            lattice = reduce(without_run_on, (range(late, seam) for seam, late in self._seams.items()), lattice)
            if self._speech_end + POST_ROLL // 2 <= self.end:
                lattice = without_run_on(lattice, range(self._late_frame, len(self.positions)))
            elif ended and decoder is searches.words and not self._is_cut:
                lattice = without_run_on(lattice, None)
        found, words = lattice, list[Word]()
        if lattice:
            if ended and decoder is searches.words:
                if setup.results.reject and lattice.mismatch > setup.model.head.rejection.max_mismatch:
                    return Hypothesis([], rejected=True)
                lattice = setup.strategy(lattice, searches.frames, decoder.pruning)
            # A transducer writes a first word before it has begun.
            start = max(self.start, min(self._sound_start, self.end) * bool(setup.model.head.multilingual))
            words = self.as_said(timed_words(lattice, self._encoding.timing, self.positions, start, self.end))
        free = self._read(searches.free, ended) if restricted else Hypothesis([])
        if not (setup.grammar and free.lattice):
            words, lattice = self._with_recovered(words), None if self._recovered else lattice
            if setup.names and decoder is searches.words:
                words = setup.names.mended(words, self._frames_by_word(words))
            return Hypothesis(words, lattice)
        deficit = free.lattice.score - found.score if found else inf
        return judge(setup.grammar, setup.model.head.rejection, Hypothesis(words, lattice), free, deficit, ended)

    def _frames_by_word(self, words: list[Word]) -> list[Floats]:
        return np.split(self.searches.frames(), [bisect_left(self.positions, word.start * RATE) for word in words[1:]])

    def as_said(self, words: list[Word]) -> list[Word]:
        """Return them with no figures where the language has none in `Word.word`."""
        words = list(unfused(words))
        if self.language == "en":
            words = list(with_signs_said(list(with_times(words))))
        if self.language == "en" and not self.setup.grammar:
            words = list(parted(words))
        if not any(FIGURES.search(word.written) for word in words):
            return words
        grammar = self.setup.grammar
        hint = self.searches.spelled() if self.language == "en" or grammar else []
        return as_said(words, self.language, hint, grammar.words if grammar else set())

    def command(self) -> tuple[bool, bool]:
        """Return whether the words are a sentence of the grammar that cannot go on, and whether they must go on."""
        if not (grammar := self.setup.grammar):
            return False, False
        if words := self.words(ended=True).words:
            return grammar.is_complete([word.word for word in words]), False
        return False, grammar.is_unfinished([word.word for word in self.words(ended=False).words])
