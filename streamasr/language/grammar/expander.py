"""Reads a grammar, in JSGF with its imports or as a list of phrases, into an acceptor."""

import re
from math import log
from pathlib import Path

from streamasr.errors import StreamasrError
from streamasr.language.grammar.acceptor import ANY, FINISH, OPENS, START, Acceptor, Step
from streamasr.language.grammar.builtin import NUMBER, TEXT, number_rules
from streamasr.language.grammar.jsgf import Expansion, Parser, Source
from streamasr.language.phrases import Phrase, parse_phrases
from streamasr.language.tables import read_list
from streamasr.text.spoken import OovCheck, sayable
from streamasr.textfiles import read_text

MAX_BYTES = 2 << 20
SUFFIXES = ".gram", ".jsgf"
BUILT_IN, TEXT_COST = Path("<built in>"), 0.5
"""Each word of free text costs a little, so that the grammar's own words are read as such where they fit."""
Rule = tuple[Path, str]


class Expander:
    """Writes each use of a rule out in full. Only a use as the rule's own last step can be a loop instead."""

    def __init__(self, text: str, path: Path, oov_reason: OovCheck, imports: bool) -> None:
        self.acceptor, self._imports = Acceptor(str(path)), imports
        self._root, self._oov_reason = path, oov_reason
        self._sources: dict[Path, Source] = {path: Parser(text, str(path)).source()}
        self._sources[BUILT_IN] = Source("", [], number_rules(), [])
        self._open: dict[Rule, tuple[int, int]] = {}
        self._spoken: dict[str, str] = {}

    def expand_public_rules(self) -> None:
        source = self._source(self._root)
        if not source.public:
            raise StreamasrError(f"{self._root} has no public rule")
        for name in source.public:
            entry = self.acceptor.add_state()
            self.acceptor.add_step(START, Step(entry, rule=name))
            self._call((self._root, name), entry, FINISH, "")

    def _source(self, path: Path) -> Source:
        if path not in self._sources:
            self._sources[path] = Parser(read_text(path, MAX_BYTES), str(path)).source()
        return self._sources[path]

    def _find(self, grammar: str, importer: Path, place: str) -> Path:
        """The grammar a.b is in a/b, a.b or b, with one of the SUFFIXES, beside its importer or the main file."""
        if not self._imports:
            raise StreamasrError(f"{place}: a grammar sent by a client cannot import another")
        stems = grammar.replace(".", "/"), grammar, grammar.rpartition(".")[2]
        paths = [file.parent / f"{stem}{end}" for file in (importer, self._root) for stem in stems for end in SUFFIXES]
        if not re.fullmatch(r"[\w$-]+(\.[\w$-]+)*", grammar) or not (found := next(filter(Path.is_file, paths), None)):
            raise StreamasrError(f"{place}: there is no file {paths[0]} for the grammar '{grammar}'")
        return found

    def _resolve(self, use: Expansion, path: Path) -> Rule:
        source, (qualifier, _, name) = self._source(path), use.text.rpartition(".")
        if name in source.rules and (not qualifier or f".{source.name}".endswith(f".{qualifier}")):
            return path, name
        imports = [(*line.text.rpartition(".")[::2], line.place) for line in source.imports]
        grammars = {
            grammar: place
            for grammar, rule, place in imports
            if rule in (name, "*") and (not qualifier or f".{grammar}".endswith(f".{qualifier}"))
        } or ({qualifier: use.place} if qualifier else {})
        files = {self._find(grammar, path, place) for grammar, place in grammars.items()}
        files = {file for file in files if name in self._source(file).public}
        if len(files) != 1:
            problem = "is in several imported grammars" if files else "is not defined here, or public in an import"
            raise StreamasrError(f"{use.place}: <{use.text}> {problem}")
        return files.pop(), name

    def _call(self, rule: Rule, source: int, target: int, place: str) -> None:
        if rule in self._open:
            entry, leads_to = self._open[rule]
            if target != leads_to:
                raise StreamasrError(
                    f"{place}: <{rule[1]}> uses itself before its end (left or embedded recursion); use + or *"
                )
            self.acceptor.add_step(source, Step(entry))
            return
        entry = self.acceptor.add_state()
        self.acceptor.add_step(source, Step(entry))
        self._open[rule] = entry, target
        self._expand(self._source(rule[0]).rules[rule[1]], rule[0], entry, target)
        del self._open[rule]

    def _is_defined(self, use: Expansion, path: Path) -> bool:
        try:
            self._resolve(use, path)
        except StreamasrError:
            return False
        return True

    def _built_in(self, name: str, source: int, target: int) -> None:
        acceptor = self.acceptor
        entry, done = acceptor.add_state(), acceptor.add_state()
        acceptor.add_step(source, Step(entry, value=OPENS))
        acceptor.add_step(done, Step(target, value=name))
        if name == NUMBER:
            self._call((BUILT_IN, name), entry, done, "")
        else:
            for state in entry, done:
                acceptor.add_step(state, Step(done, ANY, TEXT_COST))

    def _expand(self, expansion: Expansion, path: Path, source: int, target: int) -> None:
        """Add the expansion's paths. None leads back into `source` or on out of `target`, so both can be shared."""
        acceptor, parts, text = self.acceptor, expansion.parts, expansion.text
        match expansion.kind:
            case "word":
                if text not in self._spoken:
                    self._spoken[text] = sayable(text, self._oov_reason, expansion.place)
                acceptor.add_phrase(source, target, Phrase(self._spoken[text], text))
            case "rule" if text in (NUMBER, TEXT) and not self._is_defined(expansion, path):
                self._built_in(text, source, target)
            case "rule":
                self._call(self._resolve(expansion, path), source, target, expansion.place)
            case "tag":
                acceptor.add_step(source, Step(target, tag=text))
            case "sequence" if not parts:
                acceptor.add_step(source, Step(target))
            case "sequence":
                for count, part in enumerate(parts, 1):
                    state = target if count == len(parts) else acceptor.add_state()
                    self._expand(part, path, source, state)
                    source = state
            case "choice":
                heaviest = max((part.weight for part in parts), default=1)
                for part in (part for part in parts if part.weight):
                    entry = source
                    if part.weight < heaviest:
                        entry = acceptor.add_state()
                        acceptor.add_step(source, Step(entry, cost=log(heaviest / part.weight)))
                    self._expand(part, path, entry, target)
            case "repeat":
                entry, done = acceptor.add_state(), acceptor.add_state()
                for start, end in (source, entry), (done, entry), (done, target):
                    acceptor.add_step(start, Step(end))
                self._expand(parts[0], path, entry, done)


def phrase_acceptor(phrases: list[Phrase], name: str) -> Acceptor:
    acceptor, heaviest = Acceptor(name), max((phrase.weight for phrase in phrases), default=1)
    for phrase in phrases:
        entry = acceptor.add_state()
        acceptor.add_step(START, Step(entry, cost=log(heaviest / phrase.weight), rule=phrase.written))
        acceptor.add_phrase(entry, FINISH, phrase)
    return acceptor


def read_grammar(path: Path, oov_reason: OovCheck) -> Acceptor:
    return parse_grammar(read_list(path, MAX_BYTES), path, oov_reason, imports=True)


def parse_grammar(text: str, path: Path, oov_reason: OovCheck, imports: bool = False) -> Acceptor:
    if not re.search(r"#JSGF|<[^<>\s]+>\s*=", text, re.IGNORECASE):
        return phrase_acceptor(parse_phrases(text, str(path), oov_reason), str(path))
    expander = Expander(text.removeprefix("\N{BYTE ORDER MARK}"), path, oov_reason, imports)
    try:
        expander.expand_public_rules()
    except RecursionError as error:
        raise StreamasrError(f"{path}: its rules are nested too deeply") from error
    return expander.acceptor
