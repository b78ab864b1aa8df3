"""Everything that settings decide and that can change between utterances, read, checked and compiled."""

from pathlib import Path
from typing import NamedTuple

from streamasr.acoustic.model import AcousticModel
from streamasr.acoustic.whisper.punctuator import Punctuator, load_punctuator
from streamasr.errors import StreamasrError
from streamasr.language.determinise import determinise
from streamasr.language.grammar import read_grammar
from streamasr.language.hotwords import compile_hotwords
from streamasr.language.network import START, Network
from streamasr.language.ngrams import load_ngrams
from streamasr.language.phrases import Phrase, parse_line, read_phrases
from streamasr.search.language import Language, open_language
from streamasr.settings import Settings
from streamasr.text.rules import Rules
from streamasr.text.spoken import sayable
from streamasr.text.tokens import Replacements

WORD_BONUS = 8.0
"""Offsets what an n-gram model charges for any word, which would otherwise favour fewer words."""


class Setup(NamedTuple):
    """`languages` are searched side by side: "words" always, "free" as the measure of how well a grammar
    fits, and "keywords" to find those."""

    settings: Settings
    languages: dict[str, Language]
    grammar: Network | None
    keywords: Replacements
    wake: str
    rules: Rules
    punctuator: Punctuator | None


def alphabet(model: AcousticModel) -> frozenset[str]:
    return frozenset(" ".join(model.spellings))


def wants_punctuator(settings: Settings) -> bool:
    """A grammar's sentences are written as it spells them."""
    return (settings.punctuation or settings.capitals) and not settings.grammar


def written_forms(phrases: list[Phrase]) -> dict[str, str]:
    return {phrase.spoken: phrase.written for phrase in phrases}


def build_setup(settings: Settings, model: AcousticModel) -> Setup:
    letters, free = alphabet(model), open_language(model.spellings)
    hotwords, keywords = (
        read_phrases(Path(file), letters) if file else [] for file in (settings.hotwords, settings.keywords)
    )
    wake = list(parse_line(settings.wake, letters, "wake")) if settings.wake else []
    languages, grammar = {"words": free._replace(hotwords=compile_hotwords(hotwords)) if hotwords else free}, None
    if keywords or wake:
        languages["keywords"] = free._replace(hotwords=compile_hotwords(keywords + wake))
    if settings.grammar and settings.lm:
        raise StreamasrError("'grammar' and 'lm' cannot be used together")
    if settings.grammar:
        grammar = read_grammar(Path(settings.grammar), letters)
        for phrase in wake:
            grammar.add_phrase(START, START, phrase)
        languages |= {"words": languages["words"]._replace(lexicon=determinise(grammar)), "free": free}
    if settings.lm:
        lexicon, ngrams = load_ngrams(Path(settings.lm))
        languages["words"] = languages["words"]._replace(
            lexicon=lexicon, ngrams=ngrams, weight=float(settings.lm_weight), word_bonus=WORD_BONUS
        )
    if settings.lattices:
        try:
            Path(settings.lattices).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StreamasrError(f"cannot make the folder {settings.lattices}: {error.strerror}") from error
    replacements = {sayable(said, letters, "replacements"): text for said, text in settings.replacements.items()}
    return Setup(
        settings,
        languages,
        grammar,
        Replacements(written_forms(keywords + wake)),
        wake[0].written if wake else "",
        Rules(settings, written_forms(hotwords) | replacements),
        load_punctuator(settings.threads) if wants_punctuator(settings) else None,
    )
