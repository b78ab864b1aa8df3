"""Tells which language is being spoken, from the words that a multilingual model writes."""

import locale
import re
import unicodedata
from collections.abc import Sequence
from functools import partial

import numpy as np
import py3langid
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from streamasr.errors import StreamasrError
from streamasr.protocol import Word
from streamasr.store import mapped

SCRIPTS = {"bg": "CYRILLIC", "ru": "CYRILLIC", "uk": "CYRILLIC", "el": "GREEK"}
LATIN = {"PLAIN", "LATIN"}
SENTENCE_WORDS, MARGIN = 3, 12.0
"""It takes so many words to change the language, and a lead of so many natural log units over the one in use."""
SURE, SURE_LETTERS = 0.8, 8
"""A model may write unclear speech in another script, but is sure of few of those letters."""
LETTER_NAMES = re.compile("[бвдзпст]и|э[йлмнсф]|джи|эйч|ай|джей|кей|оу|кью|ар|даблю|икс|уай|зед")  # noqa: RUF001
"""How it may write English letters that are spelled out."""


def scripts_in(text: str) -> set[str]:
    """English has the plain Latin letters to itself."""
    names = ("PLAIN" if letter.isascii() else unicodedata.name(letter, "") for letter in text if letter.isalpha())
    return {name.partition(" ")[0] for name in names}


def tables_of(languages: Sequence[str]) -> list[np.ndarray]:
    model = LanguageIdentifier.from_model_file(MODEL_FILE)
    model.set_languages(languages)
    tables = model.nb_ptc, model.nb_pc, model.nb_classes, model.tk_nextmove, model.tk_output, model.tk_row
    return list(map(np.ascontiguousarray, tables))


class Identifier:
    """Shared by all streams, from any thread. Its tables are mapped, since unpacking them takes 85 MB and a second."""

    def __init__(self, languages: Sequence[str]) -> None:
        edition = py3langid.__version__, list(languages)
        weights, priors, names, moves, outputs, rows = mapped("py3langid", edition, partial(tables_of, languages))
        self._model = LanguageIdentifier(weights, priors, names.tolist(), moves.data, outputs.data, tk_row=rows.data)

    def __call__(self, words: Sequence[str], current: str) -> str:
        """Letters that are spelled out, and numbers, say nothing of the language."""
        if not is_sentence(words):
            return current
        (best, score), *_ = scores = self._model.rank(" ".join(telling(words)))
        return best if score - dict(scores)[current] > MARGIN else current


def telling(words: Sequence[str]) -> list[str]:
    return [word for word in words if len(word) > 1 and not word.isdigit() and not LETTER_NAMES.fullmatch(word)]


def is_sentence(words: Sequence[str]) -> bool:
    return len(telling(words)) >= SENTENCE_WORDS


def may_change(language: str, before: str, words: Sequence[Word]) -> bool:
    """Whether the `words` are evidence enough for a change of script, if it is one."""
    sure = sum(len(word.word) for word in words if word.confidence >= SURE)
    return SCRIPTS.get(language) == SCRIPTS.get(before) or sure >= SURE_LETTERS


def scripts_for(language: str, sentence: bool) -> frozenset[str]:
    """A `sentence` in any language may hold a name in Latin letters. A word or two keep to the language's own."""
    own = {SCRIPTS[language]} if language in SCRIPTS else {"PLAIN"} if language == "en" else LATIN
    return frozenset(own | LATIN if sentence else own)


def keeps_to(language: str, words: Sequence[str]) -> bool:
    return scripts_in("".join(words)) <= scripts_for(language, is_sentence(words))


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
