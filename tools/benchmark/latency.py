"""Delays, as docs/benchmarks.md defines them."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein, Prefix

from streamasr.protocol import Final, Partial, Speech, Turn

NEAR = 0.6
"""Seconds around an utterance's words in which reference words may match them."""


def matches(these, those):
    """Map the index of each of these words to that of the one of those that it lines up with and equals."""
    blocks = Levenshtein.opcodes([word.word for word in these], [word.word for word in those]).as_matching_blocks()
    return {block.a + n: block.b + n for block in blocks for n in range(block.size)}


def right_since(messages, holds):
    """Return the arrival of the first message from which `holds` is true of every one."""
    since = None
    for arrival, message in messages:
        since = (since or arrival) if holds(message) else None
    return since


def spellings(words):
    return [word.word for word in words]


def delays(session, reference):
    """Return lists of seconds by name, and under "changed" whether each word marked stable then changed."""
    found, utterances = defaultdict(list), defaultdict(list)
    for arrival, event in session.of(Partial | Final):
        utterances[event.utterance].append((arrival, event))
    onsets = {event.utterance: arrival for arrival, event in session.of(Speech) if event.active}
    for number, messages in utterances.items():
        (ended, final), partials = messages[-1], messages[:-1]
        views = [(arrival, matches(final.words, message.words)) for arrival, message in messages]
        on_audio_clock = [*((partial.end, partial) for _, partial in partials), (ended, final)]
        marked = {}
        for arrival, partial in partials:
            kept = matches(partial.words, final.words)
            for index, word in enumerate(partial.words[: partial.stable]):
                marked.setdefault((index, word.word), (arrival, kept.get(index)))
        found["changed"] += [kept is None for _, kept in marked.values()]
        stable_at = {kept: arrival for arrival, kept in reversed(marked.values())}
        near = [word for word in reference if final.start - NEAR < word.end and word.start < final.end + NEAR]
        right = matches(final.words, near)
        for index, truth in right.items():
            end, prefix = near[truth].end, spellings(final.words[: index + 1])
            found["word"].append(right_since(views, lambda view, index=index: index in view) - end)
            strict = right_since(on_audio_clock, lambda message, p=prefix: spellings(message.words[: len(p)]) == p)
            found["strict"].append(strict - end)
            found["stable"].append(stable_at.get(index, ended) - end)
            if index == 0:
                found["speech"].append(onsets[number] - near[truth].start)
            if index == len(final.words) - 1 and final.reason == "endpoint":
                found["final"].append(ended - end)
    return found


def erased(session):
    """Return how many words a display would have erased, from the first that changed, for each one of the finals."""
    messages = [event for _, event in session.of(Partial | Final)]
    pairs = ((spellings(a.words), spellings(b.words)) for a, b in pairwise(messages) if isinstance(a, Partial))
    return sum(len(a) - Prefix.similarity(a, b) for a, b in pairs) / len(session.words)


def turn_delays(session, starts, reference):
    """Each clip is taken for a finished sentence. Return the delays of its first start and of its last end."""
    begins, ends = [], []
    for start, end in pairwise(starts):
        words = [word for word in reference if start <= word.start < end]
        first, last = words[0].start, words[-1].end
        turns = [(arrival, turn) for arrival, turn in session.of(Turn) if arrival > first]
        if not any(turn.active for arrival, turn in session.of(Turn)[: -len(turns) or None][-1:]):
            begins += [arrival - first for arrival, turn in turns if turn.active][:1]
        ends += [arrival - last for arrival, turn in turns if not turn.active and turn.end > last - 0.5][:1]
    return begins, ends


def summary(seconds):
    return f"mean {1000 * np.mean(seconds):.0f} ms, p95 {1000 * np.percentile(seconds, 95):.0f} ms (n={len(seconds)})"
