import random

import msgspec
import numpy as np
import pytest

from streamasr.protocol import Final, Partial, Speech
from streamasr.recognition.stream import Stream
from streamasr.units import RATE
from tests.recognition.stub import noise, open_tap, pause, say, sleep, stub_stream
from tests.support import fed, of, said


def mentions(events, word):
    return word in msgspec.json.encode(events).decode()


@pytest.mark.parametrize("held", [False, True])
def test_sleep_takes_effect_in_mid_speech_and_its_phrase_ends_it(held):
    stream, tapped = stub_stream(), []
    stream.hold(held)
    open_tap(stream, tapped.append, endpoint=5000)
    events = fed(stream, say("red green")) + sleep(stream)
    events += fed(stream, say("secret secret"), pause(1), say("secret wake up"), pause(1), say("secret"), pause(1))
    events += fed(stream, say("wake up"), pause(1), say("blue")) + stream.flush()
    for seen in events, tapped:
        assert said(of(Final, seen)) == ["red green", "blue"]
        assert not mentions(seen, "secret")


def test_a_grammar_that_lacks_the_phrase_still_wakes(tmp_path):
    (tmp_path / "commands").write_text("stop")
    stream = stub_stream(grammar=str(tmp_path / "commands"))
    sleep(stream, grammar=str(tmp_path / "commands"))
    events = fed(stream, say("stop"), pause(1), say("wake up"), pause(1), say("stop"), pause(1))
    assert [(final.text, round(final.start)) for final in of(Final, events)] == [("stop", 3)]


def test_a_tap_waits_for_the_wake_phrase_too(tmp_path):
    (tmp_path / "commands").write_text("stop\nsecret")
    stream, free, commands = stub_stream(wake="computer", awake=2), [], []
    open_tap(stream, free.append, endpoint=10_000, nbest=3)
    open_tap(stream, commands.append, grammar=str(tmp_path / "commands"), wake="computer")
    fed(stream, say("secret"), pause(1), say("computer stop"), pause(4), say("secret"), pause(11))
    for seen in free, commands:
        assert said(of(Final, seen)) == ["stop"]
        assert not mentions(seen, "secret")


def test_cancel_discards_a_taps_utterance_too():
    stream, tapped = stub_stream(), []
    open_tap(stream, tapped.append)
    events = fed(stream, say("oops oops oops")) + stream.cancel() + fed(stream, pause(1), say("red"), pause(1))
    for seen in events, tapped:
        assert [(final.reason, final.text) for final in of(Final, seen)] == [("cancelled", ""), ("endpoint", "red")]


def test_a_tap_closed_in_mid_utterance_gets_its_final_and_a_broken_one_stops_nobody():
    stream, closed, kept, errors = stub_stream(), [], [], []
    tap = open_tap(stream, closed.append, partials=False)
    open_tap(stream, lambda event: 1 / 0, errors.append)
    open_tap(stream, kept.append)
    events = fed(stream, say("red green"), partials=False) + stream.close_tap(tap) + fed(stream, say("blue"), pause(1))
    assert [(final.reason, final.text) for final in of(Final, closed)] == [("flush", "red green")]
    assert said(of(Final, events)) == said(of(Final, kept)) == ["red green blue"]
    assert [type(error) for error in errors] == [ZeroDivisionError]


def test_a_wake_phrase_that_is_set_later_holds_at_once():
    stream = stub_stream()
    events = fed(stream, say("red"), pause(1)) + stream.configure(stub_stream(wake="computer").setup)
    events += fed(stream, say("secret"), pause(1), say("computer blue"), pause(1))
    assert said(of(Final, events)) == ["red", "blue"]


def test_the_gate_stays_open_through_a_long_sentence():
    events = fed(stub_stream(wake="computer", awake=0), say("computer" + " red green" * 50), pause(1))
    assert " ".join(said(of(Final, events))).split() == ["red", "green"] * 50


def test_a_flush_has_no_taps_command_obeyed_twice(tmp_path):
    (tmp_path / "commands").write_text("stop\nred green")
    stream, tapped = stub_stream(), []
    open_tap(stream, tapped.append, grammar=str(tmp_path / "commands"))
    fed(stream, say("red green")), stream.flush(), fed(stream, say("stop"), pause(1))
    assert [final.text for final in of(Final, tapped)] == ["red green", "stop"]


def script(rng, wake):
    """Return audio and commands in order, and the words that must be published. `secret` is said only while the gate
    is shut, and `oops` only before a cancel."""
    steps, public = [], []

    def speak(most=8):
        public.extend(words := rng.choices(["red", "green", "blue"], k=rng.randint(1, most)))
        return say(" ".join(words))

    def secrets():
        return [part for _ in range(rng.randint(1, 3)) for part in (pause(rng.choice([0, 0.3, 1])), say("secret"))]

    for _ in range(8):
        if wake:
            steps += [Stream.flush, pause(3.5), *secrets(), pause(rng.choice([0, 1])), say("computer")]
        steps.append(speak())
        match rng.choice(["pause", "long", "noise", "flush", "cancel", "sleep", "wake", "hold", "skip"]):
            case "long":
                steps += [speak(100), speak(100)]
            case "noise":
                steps.append(noise(rng.uniform(0, 9)))
            case "flush":
                audio = speak()
                steps += [audio[: (at := rng.randrange(audio.size))], Stream.flush, audio[at:]]
            case "cancel":
                steps += [pause(1), say("oops oops"), Stream.cancel]
            case "sleep":
                steps += [sleep, *secrets(), pause(1), say("wake up"), pause(1)]
            case "wake":
                steps += [sleep, *secrets(), Stream.wake]
            case "hold":
                steps += [lambda stream: stream.hold(True), pause(rng.uniform(0, 4)), speak()]
                steps.append(lambda stream: stream.hold(False))
            case "skip":
                steps.append(lambda stream: stream.skip(0.7, "overrun"))
        steps.append(pause(rng.choice([0, 0.15, 0.3, 0.6, 2.5])))
    return [*steps, Stream.flush], public


def perform(steps, rng, watched, **settings):
    """Return the stream's events, and those of each tap that came and went."""
    stream, events, taps, tapped = stub_stream(**settings), [], [], []
    for step in steps:
        if callable(step):
            events += step(stream)
            continue
        cuts = np.cumsum([rng.choice([1, 320, 777, RATE // 2, 5 * RATE]) for _ in range(60)])
        for block in np.split(step, cuts[cuts < step.size]):
            events += stream.feed(block, 0, watched and rng.random() < 0.8)
            if watched and rng.random() < 0.03:
                tapped.append([])
                taps.append(open_tap(stream, tapped[-1].append, endpoint=rng.choice([100, 500, 4000]), nbest=2))
            if taps and rng.random() < 0.02:
                stream.close_tap(taps.pop(0))
    return events, tapped


@pytest.mark.parametrize("seed", [*range(40), 128])
def test_finals_follow_from_the_audio_and_the_commands_alone(seed):
    rng = random.Random(seed)
    settings = {"nbest": 2} | ({"wake": "computer", "awake": 3} if seed % 4 == 3 else {})
    steps, public = script(rng, "wake" in settings)
    (alone, _), (watched, tapped) = (perform(steps, rng, listened, **settings) for listened in (False, True))
    assert of(Final, alone) == of(Final, watched)
    assert not of(Partial, alone)
    if "wake" not in settings:
        as_a_file, _ = perform(steps, rng, False, live=False, reads_on=True)
        assert [" ".join(said(of(Final, events))).split() for events in (alone, as_a_file)] == [public] * 2
    for events in watched, *tapped:
        begun = [event.utterance for event in of(Speech, events) if event.active]
        assert [final.utterance for final in of(Final, events)] == begun == list(range(1, len(begun) + 1))
        assert all(final.end - final.start <= 30 for final in of(Final, events))
        assert not mentions(events, "secret")
        assert not mentions([final for final in of(Final, events) if final.reason != "flush"], "oops")
