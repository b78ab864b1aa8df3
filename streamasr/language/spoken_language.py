"""Tells which language is being spoken, from the words that a multilingual model writes."""

import locale
import unicodedata
from collections.abc import Sequence

from streamasr.errors import StreamasrError

SCRIPTS = {"bg": "CYRILLIC", "ru": "CYRILLIC", "uk": "CYRILLIC", "el": "GREEK"}
SENTENCE_WORDS, MARGIN = 3, 15.0
"""It takes so many words to change the language, and a lead of so many natural log units over the one in use."""


def script_of(language: str) -> str:
    return SCRIPTS.get(language, "LATIN")


def scripts_in(text: str) -> set[str]:
    return {unicodedata.name(letter, "").partition(" ")[0] for letter in text if letter.isalpha()}


class Identifier:
    """Shared by all streams, from any thread."""

    def __init__(self, languages: Sequence[str]) -> None:
        from py3langid.langid import MODEL_FILE, LanguageIdentifier

        self._model = LanguageIdentifier.from_model_file(MODEL_FILE)
        self._model.set_languages(languages)

    def __call__(self, words: Sequence[str], current: str) -> str:
        """Letters that are spelled out, and numbers, say nothing of the language."""
        if not is_sentence(words):
            return current
        (best, score), *_ = scores = self._model.rank(" ".join(telling(words)))
        return best if score - dict(scores)[current] > MARGIN else current


def telling(words: Sequence[str]) -> list[str]:
    return [word for word in words if len(word) > 1 and not word.isdigit()]


def is_sentence(words: Sequence[str]) -> bool:
    return len(telling(words)) >= SENTENCE_WORDS


def scripts_for(language: str, words: Sequence[str]) -> frozenset[str]:
    """A sentence in any language may hold a name in Latin letters. A word or two keep to the language's own."""
    return frozenset([script_of(language), *["LATIN"] * is_sentence(words)])


def first_language(setting: str, known: Sequence[str]) -> str:
    """`auto` starts from the system's language, or else English. A model that knows no others is not asked."""
    if not known:
        if setting.lower() not in ("auto", "en"):
            raise StreamasrError(f"this model has one language of its own, and cannot take '{setting}'")
        return ""
    if setting != "auto" and setting.lower() not in known:
        raise StreamasrError(
            f"the model does not know the language '{setting}': use auto, or one of {', '.join(known)}"
        )
    system = (locale.getlocale()[0] or "").partition("_")[0]
    return setting.lower() if setting != "auto" else system if system in known else "en"
