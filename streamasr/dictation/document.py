"""What has been dictated into the current window since we last lost sight of the cursor."""

import re
import unicodedata
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from streamasr.dictation.editing import Span, has_words
from streamasr.dictation.prose import ProseSettings, Said, compose, pieces
from streamasr.protocol import Word

MAX_UNDO = 20


def printable(text: str) -> str:
    """Only a spoken command may press Enter, Tab or Escape."""
    return "".join(" " if unicodedata.category(character) in ("Cc", "Zl", "Zp") else character for character in text)


def said_of(words: list[Word], language: str) -> list[Said]:
    return [Said(word.word, printable(word.written), word is words[-1], language) for word in words]


def extended(said: list[Said], more: list[Said], joined: list[str]) -> list[Said]:
    """Return `said` and then `more`. `joined` rewrites the end of the sentence that they continue. The model took
    any name there for words of that sentence, so the text before a name is left as it is."""
    edges = [*pieces(said)][-1:] + [*pieces(more)][:1] if joined else []
    if any(piece.sign for piece in edges):
        joined = joined[-len(more) :] if joined[-len(more)] else []
    whole = said + more
    kept = len(whole) - len(joined)
    mended = [entry._replace(written=printable(text)) for entry, text in zip(whole[kept:], joined, strict=True)]
    return whole[:kept] + mended


class Version(NamedTuple):
    """`latest` is the part of the text that this version brought: what "that" means."""

    said: list[Said]
    text: str
    latest: Span


class Document:
    """It has a version for each utterance, so that any can be taken back whole."""

    def __init__(self, settings: ProseSettings) -> None:
        self.settings = settings
        self._versions = [Version([], "", Span(0, 0))]
        self._history: list[list[Version]] = []

    @property
    def text(self) -> str:
        return self._versions[-1].text

    @property
    def latest(self) -> Span:
        return self._versions[-1].latest

    @property
    def chosen(self) -> str:
        """The latest words, if the user has spelled or corrected them."""
        said, text, latest = self._versions[-1]
        return latest.of(text) if said and said[-1].kind != "word" and has_words(latest.of(text)) else ""

    def preview(self, more: list[Said], joined: list[str], count: int) -> str:
        """Return the text with the first `count` of `more` added."""
        said = self._versions[-1].said
        return compose(extended(said, more, joined)[: len(said) + count], self.settings)

    def add(self, more: list[Said], joined: list[str]) -> None:
        if more:
            self._append(extended(self._versions[-1].said, more, joined))

    def add_spelled(self, text: str) -> None:
        self._append([*self._versions[-1].said, Said("", text, last=True, kind="spelled")])

    def edit(self, text: str, latest: Span) -> None:
        self._keep(Version([Said("", text, last=True, kind="edited")], text, latest))

    def delete_words(self, count: int) -> None:
        words = re.findall(r"\s*\S+\s*|\s+", self.text)
        self.edit("".join(words[: max(0, len(words) - count)]), Span(0, 0))

    def scratch(self) -> bool:
        """Return whether there was anything to take back."""
        if possible := len(self._versions) > 1:
            self._become(self._versions[:-1])
        return possible

    def undo(self) -> bool:
        """The same for the last change of any kind, a scratch included."""
        if possible := bool(self._history):
            self._versions = self._history.pop()
        return possible

    def _append(self, said: list[Said]) -> None:
        """A word that is spelled in several breaths is the latest as a whole. A mark alone leaves that as it was."""
        text = compose(said, self.settings)
        kept = Prefix.similarity(self.text, text)
        words = [word for word in re.finditer(r"\w(?:\S*\w)?", text) if word.end() > kept]
        self._keep(Version(said, text, Span(words[0].start(), words[-1].end()) if words else self.latest))

    def _keep(self, version: Version) -> None:
        self._become([*self._versions[-MAX_UNDO:], version])

    def _become(self, versions: list[Version]) -> None:
        self._history, self._versions = [*self._history, self._versions][-MAX_UNDO:], versions
