"""Correction by voice."""

import random

import pytest

from streamasr.language.own_words import own_entries
from tests.dictation.utterances import Draft, final


@pytest.mark.parametrize(
    ("spoken", "typed"),
    [
        ("Meet on Monday or Monday week. | Replace Monday with Friday,", "Meet on Monday or Friday week. "),
        ("Cats sleep. | New paragraph. | So do I. | Replace cats with old dogs.", "Old dogs sleep.\n\nSo do I. "),
        ("I have a cat. | Replace Cat with Dog.", "I have a dog. "),
        ("Ask the boss. | Replace the boss with Anna.", "Ask Anna. "),
        ("It costs $25 or 15%. | Replace $25 with $30. | Replace 15 with 50.", "It costs $30 or 50%. "),
        ("Tea with milk. | Replace tea with milk with coffee.", "Coffee. "),
        ("Go there for there books. | Replace there with their.", "Go there for their books. "),
        ("Go there for their books. | Replace there with there.", "Go there for there books. "),
        ("Ask Akanjo. | Replace Akanjo with spell capital o k o.", "Ask Oko. "),
        ("A red hat. | Replace hat with cap.", "A red cap. "),
        ("You came. | Replace period with question mark.", "You came? "),
        ("It is very good. | Delete very.", "It is good. "),
        ("Well, it works. | Delete well.", "It works. "),
        ("Milk, eggs, and tea. | Delete eggs.", "Milk, and tea. "),
        ("Thanks, Anna. | Delete Anna.", "Thanks. "),
        ("Yes. | No way. | Fine. | Delete no way.", "Yes. Fine. "),
        ("Yes. | No way. | Delete no way. | Fine.", "Yes. Fine. "),
        ("So, it is 1,000. | Delete comma.", "So it is 1,000. "),
        ("So open quote very good close quote | Delete very.", 'So "good" '),
        ("The house is red. | Insert old after the.", "The old house is red. "),
        ("It is red. | Insert and green after red.", "It is red and green. "),
        ("The house is red. | Insert now before the house.", "Now the house is red. "),
        ("Anna come here. | Insert comma after Anna.", "Anna, come here. "),
        ("We left, it rained. | Insert full stop after left.", "We left. It rained. "),
        ("We left. | It rained. | Insert new paragraph after left.", "We left.\n\nIt rained. "),
        ("See the white house. | Capitalise white house.", "See the White House. "),
        ("It is urgent. | Uppercase urgent. | Lower case it.", "it is URGENT. "),
        ("Read this. | Do not run. | All caps that.", "Read this. DO NOT RUN. "),
        ("Keep this. | Not this. | Replace that with and this.", "Keep this. And this. "),
        ("It is red. | Replace red with blue. | Question mark.", "It is blue? "),
        ("It is red. | Replace red with blue. | Delete is. | Undo that. | Undo that.", "It is red. "),
        ("One. | Two. | Scratch that. | Undo that.", "One. Two. "),
        ("Spell capital Osfor kilo Oscar. | Spell kilo alfertango echo.", "Oko kate "),
        ("Spell capital oscar dot smith. | Spell a b test c.", "O.smith abtestc "),
        ("Spell capital kilo alpha. | Spell x-ray foxtrot.", "Ka xf "),
    ],
)
def test_corrections(spoken, typed):
    draft = Draft()
    assert (draft.says(spoken), draft.refusals) == (typed, [])


@pytest.mark.parametrize(
    ("written", "heard"),
    [("Akanjo", "Okonjo"), ("Kathryn", "Catherine"), ("write", "right"), ("two", "too"), ("every day", "everyday")],
)
def test_what_was_misheard_twice_is_found_by_its_sound(written, heard):
    assert Draft().says(f"We saw {written} at noon. | Replace {heard} with Ada.") == "We saw Ada at noon. "


def test_it_is_found_by_the_other_readings_of_either_utterance():
    assert Draft().says("Buy eggs now.", final("Delete X.", "delete eggs")) == "Buy now. "
    assert Draft().says(final("Buy X now.", "buy eggs now"), "Delete eggs.") == "Buy now. "


@pytest.mark.parametrize(
    "command",
    ["Replace Thursday with Friday.", "Delete Sunday.", "Insert a after cats.", "Correct zebra.", "Remember that."],
)
def test_a_command_that_finds_nothing_says_so_and_leaves_the_text_within_reach(command):
    draft = Draft()
    assert draft.says("Monday or Tuesday.", command) == "Monday or Tuesday. "
    assert len(draft.refusals) == 1
    assert draft.says("Scratch that.") == ""


SAID = final("I met Kathryn at work.", "i met catherine at work", "i met kathryn at walk", "i met cath rin at work")


def test_correct_offers_the_other_readings_of_those_words_by_number():
    draft = Draft()
    assert draft.says(SAID, "Then we left.", final("Correct Katherine.", "correct kathrin")).startswith("I met Kathryn")
    assert draft.told[0].splitlines()[1:] == ["1. Catherine", "2. Cath Rin", "3. Katherine", "4. Kathrin"]
    assert draft.says("Choose nine.", "Choose three.") == "I met Katherine at work. Then we left. "
    assert draft.refusals == ["there is no choice 9"]
    assert draft.says("Choose one.").endswith("left. Choose one. ")


def test_another_reading_of_a_sentence_keeps_its_capitals_and_marks():
    said = final("Yes, Kathryn, tell Bob.", "yes catherine tell bob")
    assert Draft().says(said, "Correct that.", "One.") == "Yes, Catherine, tell Bob. "


def test_a_word_that_is_misheard_in_the_same_way_again_gets_choices():
    draft = Draft()
    assert draft.says(SAID, "Replace Kathryn with Kathryn.", "Choose one.") == "I met Catherine at work. "


def test_no_choice_is_taken_once_the_cursor_may_have_moved():
    draft = Draft()
    draft.says(SAID, "Correct Kathryn.")
    draft.editor.forget()
    assert (draft.says("Choose one."), len(draft.refusals)) == ("", 1)


@pytest.mark.parametrize(
    ("spoken", "typed"),
    [
        ("Ask | Spell capital o k o.", "Ask Oko "),
        ("Ask | Start spelling. | Capital o k. | O. | Stop spelling.", "Ask Oko "),
        ("Ask | Spell o k o. | Cap that.", "Ask Oko "),
        ("Ask Aka now. | Correct Aka. | Spell capital o k o.", "Ask Oko now. "),
    ],
)
def test_remember_that_keeps_the_word_that_was_spelled(spoken, typed):
    assert Draft().says(spoken, "Remember that.") == typed
    assert [entry.written for entry in own_entries()] == ["Oko"]


def test_any_corrections_change_just_their_words_and_can_all_be_undone():
    """The oracle is a list of words."""
    rng = random.Random(0)
    vocabulary = ["apple", "bridge", "candle", "forest", "jacket", "lemon", "window", "zebra"]
    for _ in range(40):
        expected, draft = rng.choices(vocabulary, k=12), Draft(capitals=False)
        original = draft.says(" ".join(expected) + ".")
        for _ in range(8):
            old = rng.choice(expected)
            new, at = rng.choice(sorted({*vocabulary} - {old})), len(expected) - 1 - expected[::-1].index(old)
            commands = {
                f"replace {old} with {new}": [new],
                f"delete {old}": [],
                f"insert {new} after {old}": [old, new],
            }
            command, expected[at : at + 1] = rng.choice(list(commands.items()))
            assert draft.says(command) == " ".join(expected) + ". "
        assert draft.says(*["undo that"] * 8) == original
