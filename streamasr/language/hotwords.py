"""Hotwords as an Aho-Corasick automaton over letters, so that every tokenisation of a phrase earns the same."""

from math import log10

from streamasr.language.phrases import Phrase
from streamasr.language.trie import Trie
from streamasr.search.automaton import Automaton, compile_automaton

LETTER_BONUS, MAX_BONUS = 0.8, 8.0
"""In natural log units, at weight 1. A longer phrase is less likely to be heard by chance, so it earns more."""


def bonus(phrase: Phrase, listed: int) -> float:
    """The more phrases are `listed`, the less likely each is, down to half the bonus at a thousand."""
    dilution = min(2.0, 1 + log10(max(1, listed / 10)) / 2)
    return phrase.weight * min(MAX_BONUS, LETTER_BONUS * len(phrase.spoken)) / dilution


def compile_hotwords(phrases: list[Phrase]) -> Automaton:
    """A phrase is paid in advance, letter by letter. Unless a space follows its last, that is taken back."""
    trie, rewards = Trie(), dict[int, float]()
    root = trie.add_node(0.0)
    word_start = trie.add_text(root, " ", 0.0)
    for phrase in phrases:
        reward = bonus(phrase, len(phrases))
        end = trie.add_text(trie.add_text(word_start, phrase.spoken, 0.0, reward / len(phrase.spoken)), " ", 0.0)
        rewards[end] = max(reward, rewards.get(end, 0.0))

    children, promise = trie.children, trie.promise
    fallback, order = [root] * len(children), [word_start]
    for node in order:
        for letter, child in children[node].items():
            suffix = fallback[node]
            while suffix != root and letter not in children[suffix]:
                suffix = fallback[suffix]
            fallback[child] = suffix = children[suffix].get(letter, root)
            if suffix in rewards:
                rewards[child] = max(rewards[suffix], rewards.get(child, 0.0))
            order.append(child)
    edges = [(*edge[:3], edge[3] + rewards[edge[2]], edge[4]) if edge[2] in rewards else edge for edge in trie.edges()]
    return compile_automaton(edges, [(suffix, promise[suffix] - promise[n]) for n, suffix in enumerate(fallback)])
