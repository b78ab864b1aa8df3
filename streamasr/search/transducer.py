"""Frame-synchronous token passing for a transducer, whose every step writes a label or a blank and lasts some frames.

A path's score is the sum of its labels' and durations' log probabilities, as `Scoring` adjusts them, and
of its labels' language scores.
A token's state says how many frames it has to wait. Tokens merge when they are due at the same frame, and agree on the
language context and the last few labels: merging only whole sentences would leave a word no rivals.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamasr.nn.reductions import largest
from streamasr.nn.transducer import Transducer, join, predict
from streamasr.search.compiled import compiled, inner
from streamasr.search.frontier import Frontier, harvest, relax
from streamasr.search.graph import ARC, NONE, STATE, Graph
from streamasr.search.language import SPACE, Language, spell
from streamasr.search.lattice import Lattice
from streamasr.search.pruning import Pruning, entry_beam
from streamasr.search.space import Space
from streamasr.search.traceback import ORIGIN
from streamasr.search.viterbi import Viterbi
from streamasr.units import Floats, Ints

MOST_LABELS, MEMO_SIZE = 10, 256
"""How many labels one frame may have, and how many of the predictor's states are kept."""
NEVER, ZERO = -1e4, ord("0")
STUTTER_FRAMES = 2
UNTOLD_SIGN = re.compile(r"(?<![A-Z])&+|(?<!\bC)&+(?![A-Z])")


class Scoring(NamedTuple):
    """By plain probabilities, skipping words wins: blanks are few and sure, and a word's chance is shared among its
    durations and spellings. So a step is refunded the cost of its likeliest duration, and the `label_refund` share of
    that of its likeliest label. A label earns `label_bonus`. Tokens merge on their last `merged_labels`.

    The model cannot count what it writes within a frame, and may go round a word many times there. So a label that
    comes again sooner than anyone could say it pays `stutter_cost`, unless it is a figure's zero.
    """

    label_refund: float = 0.6
    label_bonus: float = 0.2
    merged_labels: int = 3
    stutter_cost: float = 1.0


class Predictor(NamedTuple):
    """The predictor's state is a function of a path's labels. It is kept in `states` under their hash, in `keys`,
    so a rewind costs no second prediction. `start` is the state before any label. A path has the blank as a label
    only where the predictor starts afresh."""

    network: Transducer
    start: Floats
    keys: Ints
    states: Floats


SCORING, TENTATIVE = Scoring(), Scoring(0.4, 0.35)
"""Where the audio breaks off, the model would rather write nothing. So a partial pass's frames favour labels more."""
Parts = tuple[Graph, Language, Predictor, Scoring]


def without(network: Transducer, banned: Ints) -> Transducer:
    """Return the network with no chance of these labels, which the others share out."""
    bias = network.joint.bias.copy()
    bias[banned] = NEVER
    return network._replace(joint=network.joint._replace(bias=bias))


def with_signs(word: str) -> str:
    """The model writes & for any sign that it lacks, such as a bracket. Only S&P, and C& for C++, tell which."""
    return re.sub("&(?![A-Z])", "++", UNTOLD_SIGN.sub("", word))


def first_state(network: Transducer) -> Floats:
    state = np.zeros((1, 2 * len(network.lstm) + 1, network.embeddings.shape[1]), np.float32)
    predict(network, np.array([network.blank], np.int32), state)
    return state


def new_predictor(network: Transducer) -> Predictor:
    start = first_state(network)
    keys, states = np.full(MEMO_SIZE, NONE, np.int32), np.empty((MEMO_SIZE, *start.shape[1:]), np.float32)
    return Predictor(network, start[0], keys, states)


def waiting_graph(network: Transducer) -> Graph:
    """Return a state for each number of frames that a token may have to wait. Any of them may end the utterance."""
    return Graph(np.zeros(max(1, int(network.durations.max())) + 1, STATE), np.zeros(0, ARC), 0)


@inner
def labelled(links: np.ndarray, link: int, back: int) -> int:
    """Return the link of the label that lies so many `back` from the last on the best path, or else ORIGIN."""
    while link != ORIGIN and (links[link].label == NONE or back):
        back -= links[link].label != NONE
        link = links[link].previous
    return link


@inner
def written_since(links: np.ndarray, link: int, label: int, frame: int) -> bool:
    while link != ORIGIN and links[link].frame >= frame and links[link].label != label:
        link = links[link].previous
    return link != ORIGIN and links[link].frame >= frame


@inner
def slot_of(key: int) -> int:
    return (key * 0x9E3779B1 >> 16) % MEMO_SIZE


@inner
def copy_state(source: Floats, target: Floats) -> None:
    for row in range(len(source)):
        for at in range(source.shape[1]):
            target[row, at] = source[row, at]


@compiled
def states_after(predictor: Predictor, links: np.ndarray, ends: Ints) -> Floats:
    """Return the predictor's state after each path. Those that are not kept are made from their nearest that is."""
    states, owed = np.empty((ends.size, *predictor.start.shape), np.float32), np.zeros(ends.size, np.int64)
    for row in range(ends.size):
        link = labelled(links, ends[row], 0)
        while link != ORIGIN and predictor.keys[slot_of(links[link].words)] != links[link].words:
            link, owed[row] = labelled(links, link, 1), owed[row] + 1
        copy_state(predictor.start if link == ORIGIN else predictor.states[slot_of(links[link].words)], states[row])
    for back in range(owed.max() - 1, -1, -1):
        rows = np.flatnonzero(owed > back)
        moved, labels = np.empty((rows.size, *predictor.start.shape), np.float32), np.empty(rows.size, np.int32)
        for at in range(rows.size):
            copy_state(states[rows[at]], moved[at])
            labels[at] = links[labelled(links, ends[rows[at]], back)].label
            if labels[at] == predictor.network.blank:
                moved[at] = 0
        predict(predictor.network, labels, moved)
        for at in range(rows.size):
            key = links[labelled(links, ends[rows[at]], back)].words
            predictor.keys[slot_of(key)] = key
            copy_state(moved[at], predictor.states[slot_of(key)])
            copy_state(moved[at], states[rows[at]])
    return states


@inner
def doubt(blank: float, top: float) -> float:
    """Return the share of the n-grams' bonus that a word forfeits, given the scores of the blank and of the likeliest
    label. Where the model would write nothing, or anything at all, the bonus would buy whole sentences."""
    return max(np.exp(blank), (1 - np.exp(top)) ** 2)


@inner
def expand(
    frontier: Frontier,
    space: Parts,
    pruning: Pruning,
    token: np.void,
    scores: Floats,
    frame: int,
    shortest: int,
) -> None:
    """Pass on a token that is due. scores: the joint's for it. shortest: the fewest frames that a label lasts."""
    graph, language, predictor, scoring = space
    tally, network, earlier = frontier.tally[0], predictor.network, 0
    for back in range(scoring.merged_labels - 1):
        earlier = (
            earlier * 1_000_003 + frontier.links[labelled(frontier.links, token["link"], back)].label
        ) & 0x7FFFFFFF
    labels = len(network.embeddings)
    top, likeliest = largest(scores[:labels]), largest(scores[labels:])
    refund = -likeliest - scoring.label_refund * top
    floor = max(top - tally.beam, tally.cutoff - token["score"] - refund - scoring.label_bonus, NEVER / 2)
    unearned = language.weight * language.word_bonus * doubt(scores[network.blank], top)
    for label in range(labels):
        if scores[label] < floor:
            continue
        weight, written, least = 0.0, NONE, 1
        node, history, match, recent = token["node"], token["history"], token["match"], token["recent"]
        if label != network.blank:
            weight, (node, history, match, _) = spell(language, (node, history, match, 0), label)
            again = written_since(frontier.links, token["link"], label, frame - STUTTER_FRAMES)
            letter = language.letters[language.starts[label]]
            weight += scoring.label_bonus - scoring.stutter_cost * (again and letter != ZERO)
            weight -= unearned * (letter == SPACE and language.starts[label] < language.starts[label + 1])
            written, least, recent = label, shortest, (earlier * 1_000_003 + label + 1) & 0x7FFFFFFF
        for index, duration in enumerate(network.durations):
            score = token["score"] + scores[label] + scores[labels + index] + weight + refund
            key = max(least, duration), (node, history, match, recent)
            relax(frontier, graph, pruning, key, (score, 0.0), (token["link"], written, frame))


@compiled
def restart(frontier: Frontier, space: Parts, pruning: Pruning, tokens: np.ndarray, frame: int) -> np.ndarray:
    """Return the tokens, all due, with the predictor started afresh. Going on over a seam, it would fall silent."""
    graph, _, predictor, _ = space
    for token in tokens:
        key, path = (0, (token.node, token.history, token.match, 0)), (token.link, predictor.network.blank, frame)
        relax(frontier, graph, pruning, key, (token.score, 0.0), path)
    return harvest(frontier, graph, pruning, frame)


@compiled
def step(
    frontier: Frontier,
    space: Parts,
    pruning: Pruning,
    tokens: np.ndarray,
    values: Floats,
    frame: int,
) -> np.ndarray:
    """Return the tokens after one frame. Each round lets those that are due write one label, and prunes them all."""
    graph, _, predictor, _ = space
    tally = frontier.tally[0]
    for labels in range(1, MOST_LABELS + 1):
        due = tokens[tokens["state"] == 0]
        if not due.size or tally.full:
            break
        tally.beam = entry_beam(tokens, pruning, frame)
        for token in tokens:
            if token.state:
                key = token.state, (token.node, token.history, token.match, token.recent)
                relax(frontier, graph, pruning, key, (token.score, 0.0), (token.link, NONE, frame))
        scores = join(predictor.network, values, states_after(predictor, frontier.links, due["link"].copy()))
        for row in range(due.size):
            expand(frontier, space, pruning, due[row], scores[row], frame, int(labels == MOST_LABELS))
        tokens = harvest(frontier, graph, pruning, frame)
    tokens = tokens.copy()
    for token in tokens:
        token.state -= 1
    return tokens


@compiled
def advance(
    frontier: Frontier,
    space: Parts,
    pruning: Pruning,
    tokens: np.ndarray,
    frames: Floats,
    first: int,
    seams: Ints,
) -> tuple[np.ndarray, int]:
    """Return the tokens after `frames`, and how many were done: fewer than all if the frontier ran out of room."""
    tally = frontier.tally[0]
    for done in range(len(frames)):
        links, frame = tally.links, first + done
        due = restart(frontier, space, pruning, tokens, frame) if frame in seams else tokens
        survivors = step(frontier, space, pruning, due, frames[done], frame)
        if tally.full:
            tally.links = links
            return tokens, done
        tokens = survivors
    return tokens, len(frames)


class TransducerSearch(Viterbi):
    """A Decoder over the frames of a transducer's encoder. The space's labels are spelled as keys: folded, and
    empty for marks. `written` has them as the model writes them."""

    def __init__(
        self,
        network: Transducer,
        written: Sequence[str],
        space: Space,
        pruning: Pruning,
        scoring: Scoring = SCORING,
    ) -> None:
        self._predictor = new_predictor(without(network, space.banned))
        self._scoring, self._tentative, self._settling_until = scoring, False, 0
        spellings = [*written[: network.blank], " ", *written[network.blank + 1 :]]
        super().__init__(space._replace(spellings=spellings), pruning)

    def advance(self, frames: Floats, settled: int) -> None:
        """Settled frames are a final pass's, even where a search catches up on them in a partial one."""
        if (tentative := self.pruning.tentative) != self._tentative:
            self._tentative, self._likely = tentative, self._settled
        self._settling_until = self.settled_frames + settled
        super().advance(frames, settled)

    def _advance(self, tokens: np.ndarray, frames: Floats, first: int) -> tuple[np.ndarray, int]:
        scoring, pruning = self._scoring, self.pruning
        if self._tentative and first >= self._settling_until:  # Rough frames do not repay a wide search.
            scoring, pruning = (
                TENTATIVE,
                pruning._replace(beam=pruning.beam / 2, max_active=-(-pruning.max_active // 2)),
            )
        space = self._space.graph, self._space.language, self._predictor, scoring
        return advance(self._frontier, space, pruning, tokens, frames, first, np.fromiter(self._space.seams, np.int32))

    def _lattice(self, tokens: np.ndarray, beam: float) -> Lattice | None:
        return lattice.as_spoken(with_signs) if (lattice := super()._lattice(tokens, beam)) else None

    def follow_on(self, earlier: TransducerSearch) -> None:
        """Before any frames: start the predictor from the `earlier` search's best path."""
        if earlier.tokens.size:
            best = earlier.tokens["link"][:1].copy()
            self._predictor.start[:] = states_after(earlier._predictor, earlier._frontier.links, best)[0]
