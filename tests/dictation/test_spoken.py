"""From speech to the text that dictation would type, with the real model and no window."""

import pytest

from streamasr.dictation.link import needs
from streamasr.protocol import Final
from streamasr.settings import Settings
from tests.dictation.utterances import Draft
from tests.support import fed, of, quiet, said, speech


@pytest.fixture
def hears(new_stream):
    stream = new_stream(**needs(Settings(language="en")))
    return lambda *names, pause=1.0: of(Final, fed(stream, speech(*names, pause=pause), quiet(1)))


@pytest.mark.parametrize("pause", [0.8, 1.5])
def test_new_paragraph_leaves_the_mark_before_it(hears, pause):
    text = Draft().says(*hears("question", "paragraph", "light", "paragraph", pause=pause))
    assert text == "Where did you put the keys?\n\nTurn on the kitchen light.\n\n"


def test_the_search_favours_commands(hears):
    """Unaided, it hears "kilo alfredango"."""
    finals = hears("quote", "spell")
    assert said(finals)[1] == "spell capital kilo alpha tango"
    assert Draft().says(*finals) == 'She said "not today" and left. Kat '


def test_a_homophone_is_among_the_choices(hears):
    draft = Draft()
    assert draft.says(*hears("rowed", "correct")) == "I rode across the lake. "
    choices = dict(line.split(". ") for line in draft.told[0].splitlines()[1:])
    assert {"rowed", "road"} <= set(choices.values())
    assert draft.says(*hears("choose")) == f"I {choices['2']} across the lake. "
