"""Turns what the searches find into events, as far as the gate lets it."""

from collections import Counter
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from msgspec.structs import replace

from streamasr.protocol import Alternative, Event, Final, Keyword, Partial, Reason, Seconds, Speech, Word
from streamasr.recognition.commands import write_command
from streamasr.recognition.gate import Gate
from streamasr.recognition.hallucinations import BACKCHANNELS, had_time
from streamasr.recognition.hypothesis import Hypothesis
from streamasr.recognition.stability import count_stable
from streamasr.recognition.stutters import before_stutter, without_stutters
from streamasr.recognition.turn_cues import confirms_speech, may_be_babble, wait_after
from streamasr.recognition.turns import Turns
from streamasr.recognition.utterance import Utterance
from streamasr.recognition.writer import Writer
from streamasr.search.saving import save_lattice
from streamasr.speakers.live import LiveLabeller
from streamasr.speakers.log import VoiceLog
from streamasr.text.continued import rewritten, text_of
from streamasr.text.rules import Rules
from streamasr.units import RATE

KEYWORD_CONFIDENCE = 0.5


class Reporter:
    """An utterance is announced, and so gets a number and is owed a final, once the gate is open for it."""

    def __init__(self, name: str, gate: Gate, live: bool, voices: VoiceLog | None) -> None:
        self._name, self._gate = name, gate
        self._voices = voices
        self._labeller: LiveLabeller | None = None
        self._events: list[Event] = []
        self._count, self._writer = 0, Writer()
        self.turns = Turns(self._events.append if live else lambda _: None, gate.discards)

    def take_events(self) -> list[Event]:
        events = self._events.copy()
        self._events.clear()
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

    def _is_real(self, said: list[Word]) -> bool:
        """A keyword that the search without its bonus has too needs no further proof."""
        return had_time(said) or {word.word for word in said} <= {word.word for word in self._utterance.heard()}

    def spot(self, ended: bool) -> None:
        """Report the keywords on the best path, once each. Until the speech has `ended`, one must be followed
        by some audio, or it might be the start of another word."""
        words = without_stutters(self._utterance.keywords())
        # Labels drift between passes, so occurrences are told apart by their order and not by their times.
        known = Counter(keyword.phrase for keyword in self._keywords)
        for token in (token for token in self._setup.keywords.tokens([word.word for word in words]) if token.fixed):
            said = words[token.first : token.end]
            keyword = Keyword(token.text, min(word.confidence for word in said), said[0].start, said[-1].end)
            known[keyword.phrase] -= 1
            whole = ended or keyword.end < (self._utterance.end - 2 * self._setup.model.timing.guessed) / RATE
            if known[keyword.phrase] < 0 and whole and keyword.confidence >= KEYWORD_CONFIDENCE and self._is_real(said):
                self._keywords.append(keyword)
                if wakes := keyword.phrase == self._setup.wake and not self._gate.is_open:
                    self._gate.hear_wake_phrase(keyword.end)
                if self._admit(said) or (wakes and not self._gate.discards(self._onset)):
                    self._events.append(keyword)

    def partial(self, words: list[Word], guessed: Seconds, clear: bool) -> None:
        """guessed: a word that ends less than this before the audio does is a guess, and is not shown.
        clear: the detector is so sure of speech that even a guess confirms it."""
        words, heard = self._public(before_stutter(words)), self._utterance.end / RATE
        if confirms_speech(words, clear) and not (self.turns.active or may_be_babble(self._utterance, self._onset)):
            self.turns.begin(words[-1].start, self._onset)
        words = [word for word in words if word.end <= heard - guessed or not guessed]
        if not clear and all(word.word in BACKCHANNELS for word in words):
            words = []
        if not (words or self._shown):
            return
        stable = count_stable(words, self._shown, heard)
        if self._setup.results.early_punctuation:
            stable = self._writer.decide(words, stable)
        written, joined = self._write(words)
        start, self._shown = words[0].start if words else heard, words
        words = rewritten(words, written)
        self._events.append(Partial(self._count, words, stable, text_of(written), start, heard, joined))

    @property
    def _rules(self) -> Rules:
        return self._setup.rules.for_language(self._utterance.language or "en")

    def _write(self, words: list[Word], final: bool = False) -> tuple[list[str], list[str]]:
        return self._writer.write(self._rules, words, self._utterance.joined, self._setup.model.head.scorer, final)

    def pause(self, speech_end: Seconds) -> None:
        """A final pass has heard all the speech so far."""
        hypothesis, wait = self._utterance.words(ended=True), None
        if words := self._public(hypothesis.words):
            written, joined = self._write(words)
            if grammar := self._setup.grammar:
                written = write_command(grammar, self._rules, hypothesis.words, len(words)).written
            self.turns.hear(rewritten(words, written), joined)
            wait = wait_after(self._setup, words, self._utterance.searches.frames(), self._rules.language)
        self.turns.pause(speech_end, wait)

    def final(self, hypothesis: Hypothesis, reason: Reason, end: Seconds, paused: bool) -> bool:
        """Return whether the utterance had words or keywords for those who listen."""
        if words := self._public(hypothesis.words):
            final = self._spoken_final(hypothesis, words, reason)
        end = max(end, self._onset)
        if cancelled := reason == "cancelled" or self._gate.discards(self._onset):  # It may have come meanwhile.
            final = Final(self._count, "cancelled", self._onset, end)
        elif not words:
            final = Final(self._count, "rejected" if hypothesis.rejected else "no_speech", self._onset, end)
        if self._announced:
            self._publish(self._labelled(final), end)
        self.turns.hear(final.words if words and not cancelled else [], final.joined if words else [], final=True)
        if cancelled or reason == "flush" or (reason == "endpoint" and not paused):
            self.turns.end(end, cancelled)
        elif paused:
            self.turns.pause(end, None)
        if cancelled or not self._announced:
            self._writer.before = []
        return not cancelled and bool(words or self._keywords)

    def _labelled(self, final: Final) -> list[Final]:
        if not (self._voices and final.words) or self._setup.speakers == "off":
            return [final]
        self._labeller = self._labeller or LiveLabeller(self._setup.speaker_count)
        return self._labeller.label(final, self._voices.voices(final.words))

    def _publish(self, finals: list[Final], end: Seconds) -> None:
        """Where the speaker changes, one utterance ends and another begins."""
        for final, following in pairwise(finals):
            self._events += Speech(self._count, False, self._onset, final.end), replace(final, utterance=self._count)
            self._announced = False
            self._announce(following.start)
        self._events += Speech(self._count, False, self._onset, end), replace(finals[-1], utterance=self._count)

    def _spoken_final(self, hypothesis: Hypothesis, words: list[Word], reason: Reason) -> Final:
        setup, confidence = self._setup, fmean(word.confidence for word in words)
        final = Final(self._count, reason, words[0].start, words[-1].end, confidence=confidence)
        if setup.grammar:
            match = write_command(setup.grammar, self._rules, hypothesis.words, len(words))
            own, joined, self._writer.before = match.written, list[str](), []
            final = replace(final, rule=match.rule, tags=match.tags, values=match.values)
        else:
            own, joined = self._write(words, final=True)
        final = replace(final, continues=bool(joined), joined=joined, language=self._utterance.language)
        # The lattice holds the words that the gate kept back too.
        if (lattice := hypothesis.lattice) and len(words) == len(hypothesis.words):
            final = replace(final, certain=lattice.certain)
            for spans, score in lattice.sentences(setup.results.nbest) if setup.results.nbest else []:
                said = self._utterance.as_said([Word(span.word, 0, 0, 0, span.written) for span in spans])
                final.alternatives.append(Alternative(" ".join(word.word for word in said), score))
            if folder := setup.results.lattices:
                clock = self._utterance.start / RATE, setup.model.timing.frame / RATE
                save_lattice(lattice, Path(folder), f"{self._name}-{self._count}", *clock)
        return replace(final, words=rewritten(words, own), text=text_of(own))
