"""The parts of OpenAI's API that need no model."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamasr.daemon.gateways.openai.deltas import Deltas
from streamasr.daemon.gateways.openai.hints import terms
from streamasr.daemon.gateways.openai.items import Items
from streamasr.daemon.gateways.openai.session import Session
from streamasr.protocol import Final, Partial, Turn, Word


@pytest.mark.parametrize(
    ("prompt", "wanted"),
    [
        ("Kubernetes, New York; metoprolol\nC++, Node.js.", ["Kubernetes", "New York", "metoprolol", "C++", "Node.js"]),
        ("Hello, and welcome to what I'm told is AT&T's day in New York.", ["AT&T's", "New York"]),
        ("The words that you should expect: etcd, gRPC", ["etcd", "gRPC"]),
        ("ZeroMQ is what we use here. It carries all the events.", ["ZeroMQ"]),
        ("Well. Yes, I did. Thank you.", []),
        ("Dr. Okafor, J. Smith, St. Ives", ["Dr Okafor", "J Smith", "St Ives"]),
        ("Terms: stent, statin. Take care.", ["stent", "statin"]),
        ("", []),
    ],
)
def test_a_list_gives_its_entries_and_prose_its_names(prompt, wanted):
    assert list(terms(prompt)) == wanted


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.text("ab,.", min_size=1, max_size=50), max_size=30), st.lists(st.integers(0, 30)))
def test_the_deltas_of_an_unrevised_text_add_up_to_it(words, counts):
    deltas = Deltas()
    assert "".join(deltas.after(" ".join(words[:count])) for count in [*counts, 30]) == " ".join(words)


@pytest.mark.parametrize("revised", ["We, all met here", "We met here", "So we all did met here", "Wheel met here"])
def test_after_a_revision_no_word_is_told_twice_or_left_out(revised):
    deltas = Deltas()
    assert deltas.after("We all met here") + deltas.after(f"{revised} at noon.") == "We all met here at noon."


def words(text, start):
    return [Word(word.lower(), start + at, start + at + 1, 1.0, word) for at, word in enumerate(text.split())]


def heard(events, **given):
    sent = []
    items = Items(lambda _, fields: sent.append(fields), Session().updated({"audio": {"input": given}}), 0.5)
    for event in events:
        items.take(event)
    items.commit(99.0)
    return [fields["delta"] for fields in sent if "delta" in fields], [
        fields["transcript"] for fields in sent if "transcript" in fields
    ]


@pytest.mark.parametrize(("delay", "early"), [("minimal", ["a b c d"]), (None, ["a b c"]), ("xhigh", [])])
def test_only_words_that_are_stable_and_old_enough_are_told_early(delay, early):
    partial = Partial(1, words("a b c d e f", 0), 5, "", 0, 6.1)
    assert heard([partial], turn_detection=None, transcription={"delay": delay})[0] == early


def test_a_final_that_comes_after_its_turn_is_no_part_of_the_next():
    events = (
        Turn(True, "Hello", 0),
        Turn(False, "Hello there.", 0, 2),
        Final(1, "endpoint", 0, 2, words=words("Hello there.", 0)),
        Turn(True, "How", 3),
        Final(2, "endpoint", 3, 6, words=words("How are you?", 3)),
    )
    told = ["Hello there.", "How are", " you?"]
    assert heard(events, turn_detection={"type": "semantic_vad"}) == (told, ["Hello there.", "How are you?"])
    assert heard(events[:3], turn_detection={"type": "semantic_vad"}) == (told[:1], ["Hello there.", ""])


def test_a_number_that_a_pause_cuts_is_told_whole():
    first = Final(1, "endpoint", 0, 3, words=words("It costs 20.", 0))
    second = Final(2, "endpoint", 4, 6, words=words("$5 today.", 4), continues=True, joined=["$25", "", "today."])
    assert heard([first, second], turn_detection=None) == (["It costs", " $25", " today."], ["It costs $25 today."])
