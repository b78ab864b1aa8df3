"""The graph of one known sentence, for alignment and training."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from streamasr.language.lexicon.phones import ANYWHERE, Hmm, HmmWriter, Phones, Pronunciation, Way, place
from streamasr.search.graph import NONE, Graph

Onward = dict[int, list[Way]]
"""Ways, by the phone that they begin with."""


class Sound(NamedTuple):
    """What a label stands for: a phone of the word at that index, or of no word."""

    word: int
    phone: int


def sentence_graph(phones: Phones, words: Sequence[Sequence[Pronunciation]]) -> tuple[Graph, list[Sound]]:
    """Each word has any of its pronunciations, and a pause may stand at any boundary. Each phone writes a label."""
    writer, sounds, silence = HmmWriter(), list[Sound](), phones.silence

    def write(word: int, where: int, phone: int, left: int, onward: Onward) -> list[Way]:
        variants: dict[Hmm, list[Way]] = defaultdict(list)
        for right, ways in onward.items():
            variants[phones.hmm(where, phone, left, right)] += ways
        sounds.append(Sound(word, phone))
        return [way._replace(label=len(sounds) - 1) for way in writer.write(variants)]

    finish = writer.state()
    writer.finals[finish] = 0.0
    after: dict[int, Onward] = {}
    for index in range(len(words), -1, -1):
        lefts = {silence, *(said[-1] for said in (words[index - 1] if index else []))}
        before: dict[int, Onward] = {left: defaultdict(list) for left in lefts}
        for said in words[index] if index < len(words) else []:
            onward = after[said[-1]]
            for at in range(len(said) - 1, 0, -1):
                onward = {said[at]: write(index, place(False, at == len(said) - 1), said[at], said[at - 1], onward)}
            for left in lefts:
                before[left][said[0]] += write(index, place(True, len(said) == 1), said[0], left, onward)
        for ways in before.values() if index == len(words) else []:
            ways[silence].append(Way(finish))
        pause = write(NONE, ANYWHERE, silence, silence, before[silence])
        for ways in before.values():
            ways[silence] += pause
        after = before
    writer.join(0, [way for ways in after[silence].values() for way in ways])
    return writer.graph(), sounds
