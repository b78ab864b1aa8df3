"""Turns what the searches find into events, as far as the gate lets it."""

from collections import Counter
from pathlib import Path
from statistics import fmean

from msgspec.structs import replace

from streamasr.protocol import Alternative, Event, Final, Keyword, Partial, Reason, Seconds, Speech, Word
from streamasr.recognition.gate import Gate
from streamasr.recognition.stability import count_stable
from streamasr.recognition.utterance import Hypothesis, Utterance
from streamasr.recognition.writer import Writer
from streamasr.search.saving import save_lattice
from streamasr.text.continued import rewritten, text_of
from streamasr.units import RATE

KEYWORD_CONFIDENCE = 0.5


class Reporter:
    """An utterance is announced, and so gets a number and is owed a final, once the gate is open for it."""

    def __init__(self, name: str, gate: Gate) -> None:
        self._name, self._gate = name, gate
        self._events: list[Event] = []
        self._count, self._writer = 0, Writer()

    def take_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    def begin(self, utterance: Utterance, onset: Seconds) -> None:
        self._setup, self._utterance, self._onset = utterance.setup, utterance, onset
        self._shown: list[Word] = []
        self._keywords: list[Keyword] = []
        self._writer.begin()
        self._announced = False
        if self._gate.is_open:
            self._announce(onset)

    def _announce(self, onset: Seconds) -> None:
        if not self._announced:
            self._announced, self._onset = True, onset
            self._count += 1
            self._events.append(Speech(self._count, True, onset))

    def _admit(self, words: list[Word]) -> list[Word]:
        return [] if self._gate.discards(self._onset) else self._gate.admit(words, self._utterance.start / RATE)

    def _public(self, words: list[Word]) -> list[Word]:
        if words := self._admit(words):
            self._announce(words[0].start)
        return words

    def spot(self, ended: bool) -> None:
        """Report the keywords on the best path, once each. Until the utterance has `ended`, one must be followed
        by some audio, or it might be the start of another word."""
        words = self._utterance.keywords()
        # Labels drift between passes, so occurrences are told apart by their order and not by their times.
        known = Counter(keyword.phrase for keyword in self._keywords)
        for token in (token for token in self._setup.keywords.tokens([word.word for word in words]) if token.fixed):
            said = words[token.first : token.end]
            keyword = Keyword(token.text, min(word.confidence for word in said), said[0].start, said[-1].end)
            known[keyword.phrase] -= 1
            whole = ended or keyword.end < (self._utterance.end - 2 * self._setup.model.timing.guessed) / RATE
            if known[keyword.phrase] < 0 and whole and keyword.confidence >= KEYWORD_CONFIDENCE:
                self._keywords.append(keyword)
                if wakes := keyword.phrase == self._setup.wake and not self._gate.is_open:
                    self._gate.hear_wake_phrase(keyword.end)
                if self._admit(said) or (wakes and not self._gate.discards(self._onset)):
                    self._events.append(keyword)

    def partial(self, words: list[Word]) -> None:
        words, heard = self._public(words), self._utterance.end / RATE
        if not (words or self._shown):
            return
        stable = count_stable(words, self._shown, heard)
        if self._setup.results.early_punctuation:
            stable = self._writer.decide(words, stable)
        written, joined = self._write(words, final=False)
        start, self._shown = words[0].start if words else heard, words
        words = rewritten(words, written)
        self._events.append(Partial(self._count, words, stable, text_of(written), start, heard, joined))

    def _write(self, words: list[Word], final: bool) -> tuple[list[str], list[str]]:
        return self._writer.write(self._setup.rules.for_language(self._utterance.language or "en"), words, final)

    def final(self, hypothesis: Hypothesis, reason: Reason, end: Seconds) -> bool:
        """Return whether the utterance had words or keywords for those who listen."""
        if words := self._public(hypothesis.words):
            final = self._spoken_final(hypothesis, words, reason)
        end = max(end, self._onset)
        if cancelled := reason == "cancelled" or self._gate.discards(self._onset):  # It may have come meanwhile.
            final = Final(self._count, "cancelled", self._onset, end)
        elif not words:
            final = Final(self._count, "rejected" if hypothesis.rejected else "no_speech", self._onset, end)
        if self._announced:
            self._events += Speech(self._count, False, self._onset, end), final
        if cancelled or not self._announced:
            self._writer.before = []
        return not cancelled and bool(words or self._keywords)

    def _spoken_final(self, hypothesis: Hypothesis, words: list[Word], reason: Reason) -> Final:
        setup, confidence = self._setup, fmean(word.confidence for word in words)
        final = Final(self._count, reason, words[0].start, words[-1].end, confidence=confidence)
        if setup.grammar:
            match = setup.grammar.match([word.word for word in hypothesis.words])
            own, joined, self._writer.before = match.written[-len(words) :], list[str](), []
            final = replace(final, rule=match.rule, tags=match.tags)
        else:
            own, joined = self._write(words, final=True)
        final = replace(final, continues=bool(joined), joined=joined, language=self._utterance.language)
        # The lattice holds the words that the gate kept back too.
        if (lattice := hypothesis.lattice) and len(words) == len(hypothesis.words):
            final = replace(final, certain=lattice.certain)
            for spans, score in lattice.sentences(setup.results.nbest) if setup.results.nbest else []:
                final.alternatives.append(Alternative(" ".join(span.word for span in spans), score))
            if folder := setup.results.lattices:
                clock = self._utterance.start / RATE, setup.model.timing.frame / RATE
                save_lattice(lattice, Path(folder), f"{self._name}-{self._count}", *clock)
        return replace(final, words=rewritten(words, own), text=text_of(own))
