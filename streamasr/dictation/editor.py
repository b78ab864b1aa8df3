"""Takes each utterance as text or as a command, and keeps the document. It knows no desktop."""

from collections.abc import Callable

from streamasr.dictation.commands import OPENERS, Command, Commands, corrections
from streamasr.dictation.corrector import Corrector, NothingToChange, Offer
from streamasr.dictation.document import Document, said_of
from streamasr.dictation.editing import Span
from streamasr.dictation.phrasebook import phrasebook
from streamasr.dictation.prose import ProseSettings
from streamasr.dictation.spelling import spell, spelled
from streamasr.language.own_words import add_words
from streamasr.protocol import Final, Partial
from streamasr.settings import Settings
from streamasr.text.rules import Rules, TextSettings
from streamasr.text.spoken import folded, spoken_words

SHORT_COMMAND = 3
"""The most words in a command that does not show itself by its first."""


class Editor:
    """tell: shows the user a message, which may hold their words. names: words that keep their written case."""

    def __init__(self, settings: Settings, tell: Callable[[str], None], names: Callable[[], list[str]]) -> None:
        self._settings, self._tell, self._names = settings, tell, names
        self._commands = Commands(settings.commands)
        self._spelling, self._language = False, ""
        self._offer: Offer | None = None
        self.forget()

    @property
    def text(self) -> str:
        return self._document.text

    def forget(self) -> None:
        """Begin a new document, since the cursor may have moved."""
        settings, names = self._settings, self._names()
        rules = Rules(settings.part(TextSettings), {" ".join(spoken_words(name)): name for name in names})
        self._document = Document(ProseSettings(settings.capitals, settings.punctuation, frozenset(names)))
        self._corrector = Corrector(self._document, rules)
        self._offer = self._offer and Offer(Span(0, 0), [])
        self._joinable = 0

    def preview(self, partial: Partial) -> str | None:
        """Return the text with the stable words, unless they may be the start of a command."""
        if self._spelling or partial.stable < SHORT_COMMAND or partial.words[0].word in OPENERS:
            return None
        return self._document.preview(said_of(partial.words, self._language), self._joined(partial), partial.stable)

    def take(self, final: Final) -> Command | None:
        """Return the command, if it is one for the desktop or the daemon. One that has nothing to act on raises
        NothingToChange, and the document stays as it was."""
        words = [word.word for word in final.words]
        if not words:
            return None
        joined, command = self._joined(final), self._commands.find(words, final.language)
        offer, joinable = self._offer, self._joinable
        self._offer, self._joinable, self._language = None, 0, final.language
        if command and command.kind in ("press", "sleep"):
            return command
        if command and command.kind != "choose":
            self._obey(command)
        elif command and offer:
            self._choose(offer, command.number)
        elif self._is_literal(words, final.language):
            self._document.add(said_of(final.words[1:], final.language), [])
        elif self._spelling:
            self._document.add_spelled(spell(words))
        elif (letters := spelled(words)) and offer and offer.span.of(self.text):
            self._corrector.put(offer.span, letters)
        elif letters:
            self._document.add_spelled(letters + " ")
        elif found := self._corrector.locate(list(corrections(words, final.language)), final):
            self._present(self._corrector.apply(*found, final))
        else:
            self._document.add(said_of(final.words, final.language), joined)
            self._corrector.heard(final)
            self._joinable = joinable + len(words)
        return None

    def _joined(self, event: Partial | Final) -> list[str]:
        """A sentence can be mended only as far back as its words were typed, and not taken as a command."""
        return event.joined if len(event.joined) - len(event.words) <= self._joinable else []

    def _is_literal(self, words: list[str], language: str) -> bool:
        rest = words[1:]
        return folded(words[0]) == phrasebook(language).literal and bool(
            self._commands.find(rest, language) or rest[:1] == ["spell"] or any(corrections(rest, language))
        )

    def _obey(self, command: Command) -> None:
        document = self._document
        match command.kind:
            case "scratch" if not document.scratch():
                raise NothingToChange("there is nothing to scratch")
            case "undo" if not document.undo():
                raise NothingToChange("there is nothing to undo")
            case "delete" if not document.text:
                raise NothingToChange("there is nothing to delete")
            case "delete":
                document.delete_words(command.number)
            case "spell":
                self._spelling = True
            case "prose":
                if self._spelling and document.text[-1:].strip():
                    document.add_spelled(" ")
                self._spelling = False
            case "remember" if not document.chosen:
                raise NothingToChange("no word has just been spelled or corrected")
            case "remember":
                add_words([document.chosen])
                self._tell(f"Remembered {document.chosen}")

    def _present(self, offer: Offer | None) -> None:
        self._offer = offer
        if offer and offer.choices:
            choices = (f"{number}. {choice}" for number, choice in enumerate(offer.choices, 1))
            self._tell(
                "\n".join([f'For {offer.span.of(self.text)}, say "choose" and a number, or spell it:', *choices])
            )
        elif offer:
            self._tell(f'Nothing else was heard for {offer.span.of(self.text)}. Say "spell" and its letters.')

    def _choose(self, offer: Offer, number: int) -> None:
        if not 1 <= number <= len(offer.choices):
            self._offer = offer
            raise NothingToChange(f"there is no choice {number}")
        self._corrector.put(offer.span, offer.choices[number - 1])
