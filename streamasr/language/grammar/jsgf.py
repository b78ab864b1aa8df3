"""Parses one file in the JSpeech Grammar Format."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, NoReturn

from streamasr.errors import StreamasrError

MAX_NESTING = 50
TOKEN = re.compile(
    r"""(?P<skip> \s+ | //[^\n]* | /\*.*?\*/ | \#JSGF[^;\n]*;? )
      | <(?P<rule> [^<>\s]+ )>
      | \{(?P<tag> (?:\\.|[^}\\])* )\}
      | "(?P<quoted> (?:\\.|[^"\\])* )"
      | /\s*(?P<weight> (?:[0-9]+\.?[0-9]*|\.[0-9]+) (?:e[-+]?[0-9]{1,2})? )f?\s*/
      | (?P<mark> [;=|*+()\[\]] )
      | (?P<word> [^\s;=|*+()\[\]<>{}"/]+ )
      | (?P<stray> . )""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)


class Expansion(NamedTuple):
    """`text` is a word, a rule's name or a tag. A `weight` is relative to the other parts of a choice."""

    kind: Literal["word", "rule", "tag", "sequence", "choice", "repeat"]
    parts: tuple[Expansion, ...] = ()
    text: str = ""
    place: str = ""
    weight: float = 1.0


NOTHING = Expansion("sequence")


class Source(NamedTuple):
    name: str
    imports: list[Expansion]
    rules: dict[str, Expansion]
    public: list[str]


def tokens(text: str, file: str) -> Iterator[tuple[str, str, str]]:
    """Yield each token's kind, text and place. A mark is its own kind."""
    line = 1
    for match in TOKEN.finditer(text):
        kind = match.lastgroup or ""
        if kind != "skip":
            yield match[0] if kind == "mark" else kind, re.sub(r"\\(.)", r"\1", match[kind]), f"{file}, line {line}"
        line += match[0].count("\n")
    yield "end", "the end of the file", f"{file}, line {line}"


class Parser:
    def __init__(self, text: str, file: str) -> None:
        self._tokens = tokens(text, file)
        self._kind, self._text, self._place = next(self._tokens)

    def _fail(self, expected: str) -> NoReturn:
        raise StreamasrError(f"{self._place}: expected {expected}, not '{self._text}'")

    def _take(self, kind: str, text: str | None = None) -> str | None:
        if self._kind != kind or text not in (None, self._text.lower()):
            return None
        taken = self._text
        self._kind, self._text, self._place = next(self._tokens)
        return taken

    def _expect(self, kind: str) -> str:
        return self._take(kind) or self._fail({"rule": "a <rule>", "word": "a name"}.get(kind, f"'{kind}'"))

    def source(self) -> Source:
        source = Source("", [], {}, [])
        while self._kind != "end":
            place = self._place
            if self._take("word", "grammar"):
                source = source._replace(name=self._expect("word"))
            elif self._take("word", "import"):
                source.imports.append(Expansion("rule", text=self._expect("rule"), place=place))
            else:
                public, name = self._take("word", "public"), self._expect("rule")
                if name in source.rules:
                    raise StreamasrError(f"{place}: <{name}> is defined twice")
                self._expect("=")
                source.rules[name] = self._choice(0)
                source.public.extend([name] if public else [])
            self._expect(";")
        return source

    def _choice(self, depth: int) -> Expansion:
        parts: list[Expansion] = []
        while not parts or self._take("|"):
            weight, items = float(self._take("weight") or 1), [self._item(depth)]
            while self._kind in ("word", "quoted", "rule", "(", "["):
                items.append(self._item(depth))
            parts.append(Expansion("sequence", tuple(items), weight=weight))
        return Expansion("choice", tuple(parts))

    def _item(self, depth: int) -> Expansion:
        place = self._place
        if depth > MAX_NESTING:
            raise StreamasrError(f"{place}: brackets are nested more than {MAX_NESTING} deep")
        if word := self._take("word") or self._take("quoted"):
            item = Expansion("word", text=word, place=place)
        elif rule := self._take("rule"):
            item = {"NULL": NOTHING, "VOID": Expansion("choice")}.get(rule, Expansion("rule", text=rule, place=place))
        elif self._take("("):
            item, _ = self._choice(depth + 1), self._expect(")")
        elif self._take("["):
            item, _ = Expansion("choice", (self._choice(depth + 1), NOTHING)), self._expect("]")
        else:
            self._fail("a word, a <rule> or a bracket")
        if self._take("+"):
            item = Expansion("repeat", (item,))
        elif self._take("*"):
            item = Expansion("choice", (Expansion("repeat", (item,)), NOTHING))
        parts = [item]
        while (tag := self._take("tag")) is not None:
            parts.append(Expansion("tag", text=tag.strip()))
        return Expansion("sequence", tuple(parts)) if parts[1:] else item
