"""Turns what the passes find into events, and withholds them while the stream sleeps."""

from math import inf
from pathlib import Path
from statistics import fmean

from msgspec.structs import replace

from streamasr.protocol import Alternative, Event, Final, Keyword, Partial, Reason, Seconds, Speech, Word
from streamasr.recognition.lattices import save_lattice
from streamasr.recognition.setup import Setup
from streamasr.recognition.spotter import new_keywords
from streamasr.recognition.stability import count_stable
from streamasr.recognition.utterance import Reading, Utterance
from streamasr.recognition.writer import NO_TAIL, Decided, Written, draft, write
from streamasr.text.continued import rewritten, text_of
from streamasr.units import RATE

LOOKAHEAD_WORDS = 2


class Reporter:
    """While `sleeping_until` holds a phrase, nothing is reported. An utterance of just that phrase clears it."""

    def __init__(self, name: str) -> None:
        self.events: list[Event] = []
        self.sleeping_until = ""
        self._name, self._count = name, 0
        self._tail, self._awake_until = NO_TAIL, -inf

    def begin(self, setup: Setup, utterance: Utterance, onset: Seconds) -> None:
        self._setup, self._utterance, self._onset = setup, utterance, onset
        self._shown: list[Word] = []
        self._keywords: list[Keyword] = []
        self._decided: Decided = ()
        self._prepared: tuple[list[str], Written] | None = None
        self._announced = False
        awake = not self.sleeping_until and (not setup.wake or onset <= self._awake_until)
        self._public_from = -inf if awake else inf
        if awake:
            self._announce()

    def _announce(self) -> None:
        if not self._announced:
            self._announced, self._count = True, self._count + 1
            self.events.append(Speech(self._count, True, self._onset))

    def _public(self, words: list[Word]) -> list[Word]:
        words = [word for word in words if word.start + word.end > 2 * self._public_from]
        if words:
            self._announce()
        return words

    def spot(self, ended: bool) -> None:
        if "keywords" not in self._setup.spaces or self.sleeping_until:
            return
        for keyword in list(new_keywords(self._utterance, self._setup.keywords, self._keywords, ended)):
            if keyword.phrase == self._setup.wake and self._public_from == inf:
                self._public_from = self._onset = keyword.end
            self._keywords.append(keyword)
            if keyword.end >= self._public_from:
                self.events.append(keyword)

    def partial(self, words: list[Word]) -> None:
        words, heard = self._public(words), self._utterance.scored / RATE
        if not (words or self._shown):
            return
        stable, written, joined = count_stable(words, self._shown, heard), draft(self._setup, words), list[str]()
        if self._setup.settings.early_punctuation and stable:
            stable, written, joined = self._punctuate_early(words, stable, written)
        start, self._shown = words[0].start if words else heard, words
        words = rewritten(words, written)
        self.events.append(Partial(self._count, words, stable, text_of(written), start, heard, joined))

    def _punctuate_early(self, words: list[Word], stable: int, drafted: list[str]) -> tuple[int, list[str], list[str]]:
        """A word counts as stable only once its mark is decided, and that takes a few words after it."""
        stable = max(0, min(stable, len(words) - LOOKAHEAD_WORDS))
        if not stable:
            return 0, drafted, []
        own, joined, _, self._decided = write(self._setup, self._utterance, words, self._tail, self._decided, stable)
        return stable, own, joined

    def prepare(self) -> None:
        """Write a closed utterance during the wait for its endpoint, so that the final need not."""
        if self._setup.punctuator and (words := self._public(self._utterance.read("words", ended=True).words)):
            self._written(words)

    def _written(self, words: list[Word]) -> Written:
        spoken = [word.word for word in words]
        if not self._prepared or self._prepared[0] != spoken:
            self._prepared = spoken, write(self._setup, self._utterance, words, self._tail, self._decided, 0)
        return self._prepared[1]

    def final(self, reading: Reading, reason: Reason, end: Seconds) -> None:
        if reason != "cancelled":
            self.spot(ended=True)
        words, end = self._public(reading.words), max(end, self._onset)
        if self._public_from < inf and (words or self._keywords):
            self._awake_until = end + self._setup.settings.awake
        if not self._announced:
            self._tail = NO_TAIL
            if " ".join(word.word for word in reading.words) == self.sleeping_until:
                self.sleeping_until = ""
            return
        self.events.append(Speech(self._count, False, self._onset, end))
        if words:
            self.events.append(self._spoken_final(reading, words, reason))
        else:
            reason = reason if reason == "cancelled" else "rejected" if reading.rejected else "no_speech"
            self.events.append(Final(self._count, reason, self._onset, end))

    def _spoken_final(self, reading: Reading, words: list[Word], reason: Reason) -> Final:
        setup, confidence = self._setup, fmean(word.confidence for word in words)
        final = Final(self._count, reason, words[0].start, words[-1].end, confidence=confidence)
        if setup.grammar:
            match = setup.grammar.match([word.word for word in reading.words])
            own, self._tail = match.written[-len(words) :], NO_TAIL
            final = replace(final, rule=match.rule, tags=match.tags)
        else:
            own, joined, self._tail, _ = self._written(words)
            final = replace(final, continues=bool(joined), joined=joined)
        # The lattice holds whatever came before the wake phrase too.
        if reading.lattice and len(words) == len(reading.words):
            final = replace(final, certain=reading.lattice.certain)
            for spans, score in reading.lattice.sentences(setup.settings.nbest) if setup.settings.nbest else []:
                final.alternatives.append(Alternative(" ".join(span.word for span in spans), score))
            if folder := setup.settings.lattices:
                clock = self._utterance.start / RATE, self._utterance.traits.frame / RATE
                save_lattice(reading.lattice, Path(folder), f"{self._name}-{self._count}", *clock)
        return replace(final, words=rewritten(words, own), text=text_of(own))
