"""Written tokens, each standing for a run of spoken words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from streamasr.text.spoken import folded


class Token(NamedTuple):
    """`text` is how words[first:end] are written. A `fixed` token is the user's own, and is left as it is."""

    text: str
    first: int
    end: int
    fixed: bool = False


class Replacements:
    """Phrases, as spoken, and how to write them. The longest phrase that fits wins."""

    def __init__(self, written: Mapping[str, str]) -> None:
        self._written = {tuple(spoken.split()): text for spoken, text in written.items()}
        self._lengths = sorted(set(map(len, self._written)), reverse=True)

    def tokens(self, words: Sequence[str]) -> Iterator[Token]:
        """Yield a token for each phrase found, and for each other word."""
        at, keys = 0, [folded(word) for word in words] if self._written else words
        while at < len(words):
            phrases = (tuple(keys[at : at + length]) for length in self._lengths)
            phrase = next((phrase for phrase in phrases if phrase in self._written), None)
            token = Token(self._written[phrase], at, at + len(phrase), True) if phrase else Token(words[at], at, at + 1)
            yield token
            at = token.end
