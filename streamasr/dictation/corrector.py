"""Carries out corrections on a document."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from streamasr.dictation.commands import Correction
from streamasr.dictation.document import Document, said_of
from streamasr.dictation.editing import MARKS, Edit, Span, begins_sentence, has_words, replaced, spliced
from streamasr.dictation.finding import Found, find
from streamasr.dictation.phrasebook import phrasebook
from streamasr.dictation.prose import AUTOMATIC, CASES, compose
from streamasr.dictation.readings import other_readings, readings_of, written_for, written_like
from streamasr.dictation.spelling import spelled
from streamasr.errors import StreamasrError
from streamasr.protocol import Final
from streamasr.text.rules import Rules

SHORT_TARGET = 3
"""A correction that finds nothing, and names more words than this, is a sentence that begins like one."""
MAX_CHOICES, MAX_FINALS, TRUSTED_READINGS = 6, 100, 3


class NothingToChange(StreamasrError):
    """A command has found nothing to act on."""


class Offer(NamedTuple):
    span: Span
    choices: list[str]


class Corrector:
    """rules: how the words of other readings are written."""

    def __init__(self, document: Document, rules: Rules) -> None:
        self._document, self._rules = document, rules
        self._finals: list[Final] = []

    def heard(self, final: Final) -> None:
        """Keep its other readings."""
        self._finals = [*self._finals[-MAX_FINALS:], final]

    def locate(self, corrections: Sequence[Correction], final: Final) -> tuple[Correction, Span] | None:
        """Return the reading of the command that fits the text best, or None if it is a sentence after all."""
        found = [(place, each) for each in corrections if (place := self._find(each, final))]
        if found:
            place, correction = max(found, key=lambda pair: (pair[0].likeness, len(final.words[pair[1].target])))
            return correction, place.span
        if any(len(final.words[each.target]) <= SHORT_TARGET for each in corrections):
            raise NothingToChange('found no such words. To have a command typed, say "literal" first')
        return None

    def apply(self, correction: Correction, span: Span, final: Final) -> Offer | None:
        """If the new words are those that stand there, they were misheard alike, and the others are offered."""
        text, settings = self._document.text, self._document.settings
        old, new = span.of(text), self._new_text(correction, span, final)
        match correction.verb:
            case "correct":
                return self._offer(span, correction.target, final)
            case "replace" if new == old:
                return self._offer(span, correction.new, final)
            case "replace" if has_words(new) and has_words(old):
                self.put(span, new)
            case "replace" | "delete":
                self._document.edit(*spliced(text[: span.start], new, text[span.end :], settings))
            case "insert":
                self._document.edit(*self._inserted(span, new, correction.link))
            case case:
                self.put(span, re.sub(r"\S+", lambda word: CASES[case](word[0]), old))
        return None

    def put(self, span: Span, new: str) -> None:
        """Have `new` stand there, in its own case."""
        self._document.edit(*replaced(self._document.text, span, new))

    def _write(self, words: str) -> str:
        return " ".join(token.text for token in self._rules.tokens(words.split()))

    def _find(self, correction: Correction, final: Final) -> Found | None:
        text, latest, target = self._document.text, self._document.latest, correction.target
        words = [word.word for word in final.words[target]]
        if words == ["that"] and latest.of(text):
            return Found(1.0, latest)
        phrase = self._text_of(final, target)
        readings = other_readings(final, target.start, target.stop)[:TRUSTED_READINGS]
        readings += written_for(words, self._finals)
        unlike = self._text_of(final, correction.new) if correction.verb == "replace" else ""
        return find(text, phrase, readings, unlike) or find(text, phrase, readings)

    def _text_of(self, final: Final, part: slice) -> str:
        """Return a part of the command as it would be typed, without the model's last mark."""
        said, words = said_of(final.words[part], final.language), [word.word for word in final.words[part]]
        if not said or spelled(words):
            return spelled(words)
        if not all(word.written for word in final.words[part.start - 1 : part.start + 1]):
            return self._write(" ".join(words)) or " ".join(words)  # It was written as one with the word before.
        last = max(at for at, entry in enumerate(said) if entry.written)
        said[last] = said[last]._replace(written=AUTOMATIC.sub("", said[last].written))
        return compose(said, self._document.settings, opens=False).strip(" ") or " ".join(words)

    def _new_text(self, correction: Correction, span: Span, final: Final) -> str:
        """The model is apt to give capitals to all the words of a short command. That shows in those that we know."""
        new, named = self._text_of(final, correction.new), self._text_of(final, correction.target)
        text, settings = self._document.text, self._document.settings
        if spelled([word.word for word in final.words[correction.new]]) or new in settings.names:
            return new
        if correction.link == "with" and begins_sentence(text, span.start):
            return settings.opening_a_sentence(new)
        return new.lower() if named.istitle() and span.of(text).islower() and new.istitle() else new

    def _inserted(self, span: Span, new: str, link: str) -> Edit:
        text, at = self._document.text, span.end if link == "after" else span.start
        if link == "after" and new.startswith("\n"):
            at = len(text) - len(text[at:].lstrip(MARKS))
        before, after = text[:at], text[at:]
        first = after.partition(" ")[0]
        if has_words(new) and first.istitle() and first.lower() in phrasebook("en").common:
            after = after[0].lower() + after[1:]
        return spliced(before, new, after, self._document.settings)

    def _offer(self, span: Span, named: slice, final: Final) -> Offer:
        """The choices are from both times that the words were said."""
        old, again = span.of(self._document.text), " ".join(word.word for word in final.words[named])
        readings = readings_of(old, self._finals)
        if again != "that":
            readings[TRUSTED_READINGS:TRUSTED_READINGS] = [again, *other_readings(final, named.start, named.stop)]
        choices = [written_like(old, self._write(reading)) for reading in readings]
        choices = [choice for choice in dict.fromkeys(choices) if choice.lower() != old.lower()]
        return Offer(span, choices[:MAX_CHOICES])
