"""Everything that settings decide and that can change between utterances, read, checked and compiled."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from streamasr.audio.segmenter import Segmenter
from streamasr.errors import StreamasrError
from streamasr.language.favoured import with_favoured
from streamasr.language.grammar.acceptor import START, Acceptor
from streamasr.language.grammar.expander import parse_grammar, read_grammar
from streamasr.language.lexicon.pronounced import Pronounced
from streamasr.language.names import Names
from streamasr.language.own_words import own_phrases
from streamasr.language.phrases import Phrase, parse_line, parse_phrases, read_phrases
from streamasr.language.rescoring import Knowledge, Strategy
from streamasr.language.spaces import Spaces, build_spaces
from streamasr.language.spoken_language import first_language
from streamasr.language.vocabulary import LanguageSettings
from streamasr.models.model import AcousticModel
from streamasr.protocol import Open
from streamasr.recognition.schedule import Schedule
from streamasr.search.pruning import Pruning
from streamasr.search.settings import SearchSettings, choose_pruning
from streamasr.settings import Settings
from streamasr.speakers.voices import Projection
from streamasr.text.rules import Rules, TextSettings
from streamasr.text.spoken import sayable
from streamasr.text.tokens import Replacements
from streamasr.units import Floats, samples


class ResultSettings(NamedTuple):
    reject: bool
    nbest: int
    lattices: str
    early_punctuation: bool
    awake: int


class Setup(NamedTuple):
    """`on_frames` is given the positions and the frames of each utterance that ends."""

    model: AcousticModel
    segmenter: Segmenter
    schedule: Schedule
    spaces: Spaces
    pruning: Pruning
    strategy: Strategy
    grammar: Acceptor | None
    names: Names | None
    keywords: Replacements
    wake: str
    rules: Rules
    results: ResultSettings
    language: str
    follows_language: bool
    on_frames: Callable[[list[int], Floats], None] | None = None
    speakers: str = "off"

    @property
    def speaker_count(self) -> int:
        """How many speakers there are, or 0 if that is not given."""
        return int(self.speakers) if self.speakers.isdigit() else 0

    @property
    def projection(self) -> Projection:
        if not self.model.head.projection:
            raise StreamasrError(
                f"speakers '{self.speakers}': only the default model, parakeet, can tell voices apart. "
                "With a file that has a speaker on each channel, use 'channels'"
            )
        return self.model.head.projection

    def without_keywords(self) -> Setup:
        return self._replace(spaces=self.spaces._replace(keywords=None))


def written_forms(phrases: list[Phrase]) -> dict[str, str]:
    return {phrase.spoken: phrase.written for phrase in phrases}


def build_setup(
    settings: Settings, model: AcousticModel, sources: Sequence[Knowledge] = (), sent: Open | None = None
) -> Setup:
    """sent: a client's request, whose hotwords are added. Its grammar, if any, is the one that `settings` name.
    The user's own words are private, so no client gets them. Nor can they help a grammar, which has its own."""
    if settings.grammar and settings.lm:
        raise StreamasrError("'grammar' and 'lm' cannot be used together")
    vocabulary = model.head.vocabulary(settings.part(LanguageSettings))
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
    multilingual = model.head.multilingual
    language = first_language(settings.language, multilingual.languages if multilingual else [])
    if grammar:
        grammar.english = language in ("", "en")
        for phrase in wake:
            grammar.add_phrase(START, START, phrase)
    personal = not (sent or grammar)
    hotwords = own_phrases(oov_reason) + hotwords if personal and settings.own_words else hotwords
    favoured = with_favoured(hotwords, settings.favour if personal else [], oov_reason)
    spaces = build_spaces(vocabulary, grammar, favoured, keywords + wake)
    spaces = spaces._replace(words=spaces.words.speaking(word_dependent=settings.search == "word-dependent"))
    if settings.lattices:
        try:
            Path(settings.lattices).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StreamasrError(f"cannot make the folder {settings.lattices}: {error.strerror}") from error
    replacements = {sayable(said, oov_reason, "replacements"): text for said, text in settings.replacements.items()}
    search = settings.part(SearchSettings)
    return Setup(
        model,
        Segmenter(samples(settings.endpoint)),
        Schedule(model.timing, settings.preset, settings.latency_budget),
        spaces,
        choose_pruning(search, model.head.pruning),
        Strategy(search, spaces.words, vocabulary, sources),
        grammar,
        Names(hotwords, model.head.scorer) if hotwords and model.head.scorer and not grammar else None,
        Replacements(written_forms(keywords + wake)),
        wake[0].written if wake else "",
        Rules(settings.part(TextSettings), written_forms(hotwords) | replacements),
        settings.part(ResultSettings),
        language,
        bool(multilingual) and settings.language == "auto" and not grammar,
        speakers=str(settings.speakers),
    )


def sleeping_setup(settings: Settings, model: AcousticModel, phrase: str) -> Setup:
    """Return a setup that can hear `phrase`, whatever the grammar. A model of phones that has been given a grammar
    may have no n-grams, so it gets a grammar of that phrase."""
    vocabulary = model.head.vocabulary(settings.part(LanguageSettings))
    phrase = sayable(phrase, vocabulary.oov_reason, "the phrase that ends the sleep")
    grammar = phrase if settings.grammar and isinstance(vocabulary, Pronounced) else ""
    plain = {"wake": "", "keywords": "", "hotwords": "", "punctuation": False, "capitals": False}
    plain |= {"grammar": grammar and "grammar", "early_punctuation": False}
    return build_setup(settings.updated(plain), model, sent=Open(grammar=grammar))
