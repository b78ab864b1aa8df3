"""Which tokens each kind of pruning keeps. With CTC and no language, a token's lag is its unit's in that frame."""

import numpy as np
import pytest

from streamasr.search.graph import BOUNDARY, ctc_graph
from streamasr.search.language import open_language
from streamasr.search.pruning import Pruning, entry_beam
from streamasr.search.space import Space
from streamasr.search.viterbi import Viterbi
from tests.search.tasks import noise

PIECES = ["", *(f"{' ' * (n % 2)}{n}" for n in range(1, 200))]
SPACE = Space(ctc_graph(PIECES, 0), open_language(PIECES), PIECES)
GROUPS = SPACE.graph.states["group"]
KINDS = {
    "exact": (Pruning(max_active=20, exact=True), lambda lag, rank, frame: rank < 20),
    "groups": (
        Pruning(3.0, group_beams=(9.0, 1.0, 9.0, 9.0)),
        lambda lag, *_: lag <= np.where(GROUPS == BOUNDARY, 1, 3),
    ),
    "opening": (Pruning(1.0, opening_beam=3.0, opening_frames=4), lambda lag, _, frame: lag <= max(1, 3 - frame / 2)),
    "least": (Pruning(0.01, min_active=30), lambda lag, rank, frame: rank < 30),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_survivors_are_those_of_the_rule(kind):
    pruning, keeps = KINDS[kind]
    search = Viterbi(SPACE, pruning)
    for frame, scores in enumerate(noise(0, 8, len(PIECES))):
        search.advance(scores[None], 1)
        expected = keeps(scores.max() - scores, np.argsort(np.argsort(-scores)), frame)
        assert sorted(search.tokens["state"]) == np.flatnonzero(expected).tolist()


def test_an_adaptive_beam_follows_the_cap():
    search = Viterbi(SPACE, Pruning(50.0, max_active=20, exact=True, adaptive=True))
    search.advance(noise(0, 3, len(PIECES)), 3)
    assert entry_beam(search.tokens, search.pruning, 3) == pytest.approx(np.ptp(search.tokens["score"]) + 0.5)
    assert entry_beam(search.tokens, search.pruning._replace(adaptive=False), 3) == 50
