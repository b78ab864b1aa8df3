"""What has been dictated into the current window since we last lost sight of the cursor."""

import re
import unicodedata
from dataclasses import dataclass, field

from streamasr.dictation.prose import Said, compose
from streamasr.protocol import Word

MAX_UNDO = 20


def printable(text: str) -> str:
    """Only a spoken command may press Enter, Tab or Escape."""
    return "".join(" " if unicodedata.category(character) in ("Cc", "Zl", "Zp") else character for character in text)


def extended(said: list[Said], words: list[Word], joined: list[str]) -> list[Said]:
    """Return `said` and then `words`. `joined` rewrites the end of the sentence they continue."""
    whole = said + [Said(word.word, printable(word.written), word is words[-1]) for word in words]
    kept = len(whole) - len(joined)
    mended = [entry._replace(written=printable(text)) for entry, text in zip(whole[kept:], joined, strict=True)]
    return whole[:kept] + mended


@dataclass
class Document:
    """`_versions` has what was said as of each utterance, so that any can be taken back whole."""

    capitals: bool
    _versions: list[list[Said]] = field(default_factory=lambda: [[]])

    @property
    def text(self) -> str:
        return compose(self._versions[-1], self.capitals)

    def preview(self, words: list[Word], joined: list[str], count: int) -> str:
        """Return the text with the first `count` of `words` added."""
        said = self._versions[-1]
        return compose(extended(said, words, joined)[: len(said) + count], self.capitals)

    def add(self, words: list[Word], joined: list[str]) -> None:
        if words:
            self._keep(extended(self._versions[-1], words, joined))

    def add_exact(self, text: str) -> None:
        self._keep([*self._versions[-1], Said("", text, last=True, exact=True)])

    def delete_words(self, count: int) -> None:
        words = re.findall(r"\s*\S+\s*|\s+", self.text)
        self._keep([Said("", "".join(words[: max(0, len(words) - count)]), last=True, exact=True)])

    def scratch(self) -> None:
        if len(self._versions) > 1:
            self._versions.pop()

    def _keep(self, said: list[Said]) -> None:
        self._versions = [*self._versions[-MAX_UNDO:], said]
