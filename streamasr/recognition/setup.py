"""Everything that settings decide and that can change between utterances, read, checked and compiled."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from streamasr.errors import StreamasrError
from streamasr.language.grammar.acceptor import START, Acceptor
from streamasr.language.grammar.determinise import determinise
from streamasr.language.grammar.expander import parse_grammar, read_grammar
from streamasr.language.hotwords import compile_hotwords
from streamasr.language.phrases import Phrase, parse_line, parse_phrases, read_phrases
from streamasr.language.vocabulary import Vocabulary
from streamasr.models.catalogue import is_conformer
from streamasr.models.model import AcousticModel
from streamasr.protocol import Open
from streamasr.recognition.strategy import Knowledge, Strategy, choose_pruning
from streamasr.search.pruning import Pruning
from streamasr.search.space import Space
from streamasr.settings import Settings
from streamasr.text.rules import Rules
from streamasr.text.spoken import sayable
from streamasr.text.style import Style
from streamasr.text.tokens import Replacements
from streamasr.units import Floats

Punctuator = Callable[[Floats, list[str], list[Style]], list[Style]]


class Setup(NamedTuple):
    """`spaces` are searched side by side: "words" always, "free" as the measure of how well a grammar
    fits, and "keywords" to find those."""

    settings: Settings
    spaces: dict[str, Space]
    pruning: Pruning
    strategy: Strategy
    sources: Sequence[Knowledge]
    grammar: Acceptor | None
    keywords: Replacements
    wake: str
    rules: Rules
    punctuator: Punctuator | None


def wants_punctuator(settings: Settings) -> bool:
    """A grammar's sentences are written as it spells them. The small models are chosen for needing no download."""
    return (settings.punctuation or settings.capitals) and not settings.grammar and is_conformer(settings.model)


def find_punctuator(settings: Settings) -> Punctuator | None:
    if not wants_punctuator(settings):
        return None
    from streamasr.models.whisper.punctuator import load_punctuator  # Its tokenizer is large, and needed only here.

    return load_punctuator(settings.threads)


def written_forms(phrases: list[Phrase]) -> dict[str, str]:
    return {phrase.spoken: phrase.written for phrase in phrases}


def favouring(phrases: list[Phrase], space: Space) -> Space:
    return space.speaking(hotwords=compile_hotwords(phrases)) if phrases else space


def build_spaces(
    vocabulary: Vocabulary, grammar: Acceptor | None, hot: list[Phrase], keys: list[Phrase]
) -> dict[str, Space]:
    listed = {word for phrase in hot + keys for word in phrase.spoken.split()}
    dictation = vocabulary.dictation(listed) if keys or not grammar else None
    spaces = {"keywords": favouring(keys, dictation)} if keys and dictation else {}
    if grammar:
        words = vocabulary.only({step.word for steps in grammar.spoken for step in steps})
        spaces |= {"words": favouring(hot, words).speaking(lexicon=determinise(grammar)), "free": vocabulary.anything()}
    elif dictation:
        spaces["words"] = favouring(hot, dictation)
    return spaces


def build_setup(
    settings: Settings, model: AcousticModel, sources: Sequence[Knowledge] = (), sent: Open | None = None
) -> Setup:
    """sent: a client's request, whose hotwords are added. Its grammar, if any, is the one that `settings` name."""
    if settings.grammar and settings.lm:
        raise StreamasrError("'grammar' and 'lm' cannot be used together")
    vocabulary = model.vocabulary(settings)
    oov_reason = vocabulary.oov_reason
    hotwords, keywords = (
        read_phrases(Path(file), oov_reason) if file else [] for file in (settings.hotwords, settings.keywords)
    )
    wake = list(parse_line(settings.wake, oov_reason, "wake")) if settings.wake else []
    hotwords += parse_phrases(sent.hotwords, "hotwords", oov_reason) if sent else []
    if sent and sent.grammar:
        grammar: Acceptor | None = parse_grammar(sent.grammar, Path(settings.grammar), oov_reason)
    else:
        grammar = read_grammar(Path(settings.grammar), oov_reason) if settings.grammar else None
    for phrase in wake:
        if grammar:
            grammar.add_phrase(START, START, phrase)
    spaces = build_spaces(vocabulary, grammar, hotwords, keywords + wake)
    spaces["words"] = spaces["words"].speaking(word_dependent=settings.search == "word-dependent")
    if settings.lattices:
        try:
            Path(settings.lattices).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StreamasrError(f"cannot make the folder {settings.lattices}: {error.strerror}") from error
    replacements = {sayable(said, oov_reason, "replacements"): text for said, text in settings.replacements.items()}
    return Setup(
        settings,
        spaces,
        choose_pruning(settings, model.traits.pruning),
        Strategy(settings, spaces["words"], vocabulary, sources),
        sources,
        grammar,
        Replacements(written_forms(keywords + wake)),
        wake[0].written if wake else "",
        Rules(settings, written_forms(hotwords) | replacements),
        find_punctuator(settings),
    )
