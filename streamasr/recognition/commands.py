"""Writes a sentence of a grammar, with the values of its built-in rules."""

from typing import NamedTuple

from streamasr.language.grammar.acceptor import Acceptor
from streamasr.language.grammar.builtin import NUMBER, number_value
from streamasr.protocol import Word
from streamasr.text.continued import rewritten, text_of
from streamasr.text.marked import write_marked
from streamasr.text.rules import Rules


class Command(NamedTuple):
    rule: str
    tags: list[str]
    written: list[str]
    values: list[int | float | str]


def write_command(grammar: Acceptor, rules: Rules, words: list[Word], count: int) -> Command:
    """Free text is written by the `rules`, without the stop that the model ends it with.

    count: how many of the words, from the last, are public. The others give no values.
    """
    spoken = [word.word for word in words]
    match, values = grammar.match(spoken), list[int | float | str]()
    for name, where in match.values:
        if where.start < (first := len(words) - count):
            if name == NUMBER or where.stop <= first:
                continue
            where = slice(first, where.stop)
        if name == NUMBER:
            values.append(number_value(spoken[where]))
        else:
            *forms, last = (word.written for word in words[where])
            text = rewritten(words[where], [*forms, last.rstrip(".,")])
            match.written[where] = write_marked(rules, text, opens=False)
            values.append(text_of(match.written[where]))
    return Command(match.rule, match.tags, match.written[-count:], values)
