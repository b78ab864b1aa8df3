"""Marks, line breaks and capitals that are said by name."""

import pytest

from streamasr.dictation.commands import favoured
from streamasr.dictation.phrasebook import LANGUAGES, phrasebook
from tests.dictation.utterances import Draft, final


@pytest.mark.parametrize(
    "sentence",
    [
        "She was screened for colon cancer.",
        "Colon cancer runs in the family.",
        "He needs colon hydrotherapy.",
        "Fibre prevents colon cancer.",
        "They removed part of her colon.",
        "The sigmoid colon was normal.",
        "It lived in the Jurassic period.",
        "Before this two week period, were you well?",
        "Prices fell during the Edo period.",
        "She likes period dramas.",
        "It is a thirty day period.",
        "The diagnosis is colon carcinoma.",
        "I must dash.",
        "He won the hundred meter dash.",
        "My new dash cam works.",
        "I never use the Oxford comma.",
        "Export it as comma separated values.",
        "The car came to a full stop.",
        "There is a big question mark over it.",
        "Meet our new line manager.",
        "We sell a brand-new line of shoes.",
        "His red cap lay on the floor.",
        "Its market cap doubled.",
        "We will cap spending.",
        "Cap the bottle.",
        "Do not write in all caps.",
        "Choose one.",
        "Correct.",
        "Correct me if I'm wrong.",
        "Spell it out for me.",
        "Replace the whole of the old wiring with copper.",
        "Delete whatever you no longer need from it.",
    ],
)
def test_a_name_that_is_meant_as_a_word_stays(sentence):
    assert Draft().says(sentence) == f"{sentence} "


@pytest.mark.parametrize(
    ("spoken", "typed"),
    [
        ("We need three things colon milk, comma, eggs.", "We need three things: milk, eggs. "),
        ("Dear Sir colon new line.", "Dear Sir:\n"),
        ("One more thing. | Colon. | The roof leaks.", "One more thing: the roof leaks. "),
        ("I agree, period, we go tomorrow, period.", "I agree. We go tomorrow. "),
        ("It was late, dash, very late.", "It was late - very late. "),
        ("A well hyphen known fact.", "A well-known fact. "),
        ("I went home. | Comma. | And then I slept.", "I went home, and then I slept. "),
        ("Thanks. | Comma. | John.", "Thanks, John. "),
        ("She said open, quote, not today, close, quote, and left.", 'She said "not today" and left. '),
        ("She said, open quote no close quote. | Then she left.", 'She said "no". Then she left. '),
        ("Did she say open quote no close quote. | Question mark.", 'Did she say "no"? '),
        ("Open quote. | We are late. | Close quote.", '"We are late." '),
        ("He left. | Open bracket. | So did I. | Close bracket.", "He left. (So did I.) "),
        ("This is all caps Urgent, so read it.", "This is URGENT, so read it. "),
        ("We sail on, cap endeavour. | No caps Then we rest.", "We sail on, Endeavour. then we rest. "),
        ("Buy. | New line. | Dash. | Milk.", "Buy.\n- Milk. "),
        ("Ask | Spell capital o k o. | And then go.", "Ask Oko and then go. "),
        ("All caps. | Warning.", "WARNING. "),
        ("I will see you on Friday, new paragraph,", "I will see you on Friday.\n\n"),
        ("Dear Mr. and Mrs. Smith, new paragraph thank you.", "Dear Mr. and Mrs. Smith,\n\nThank you. "),
        ("Literal replace this with that.", "Replace this with that. "),
    ],
)
def test_a_name_that_is_meant_as_a_sign_is_set(spoken, typed):
    assert Draft().says(spoken) == typed


@pytest.mark.parametrize("mark", ".?!")
@pytest.mark.parametrize("seam", ["", ","])
@pytest.mark.parametrize(("command", "typed"), [("new paragraph.", "\n\n"), ("new line", "\n"), ("open quote", ' "')])
def test_a_command_that_the_model_joins_to_a_sentence_leaves_its_mark(mark, seam, command, typed):
    joined = ["is", f"ready{seam}", *command.split()]
    assert Draft().says(f"It is ready{mark}", final(command, joined=joined)) == f"It is ready{mark}{typed}"


def test_a_sentence_goes_on_after_a_spoken_comma_in_the_case_that_the_model_heard():
    assert Draft().says("Buy milk comma", final("Eggs too.", joined=["milk", "comma", "eggs", "too."])) == (
        "Buy milk, eggs too. "
    )


def test_one_of_the_users_words_keeps_its_case_at_the_start_of_a_sentence():
    assert Draft(names=["npm"]).says("Run it period | npm will ask.") == "Run it. npm will ask. "


@pytest.mark.parametrize(
    ("language", "spoken", "typed"),
    [
        (
            "de",
            "Wir kommen Komma, wenn es geht. | Neuer Absatz. | Ja. | Fragezeichen.",
            "Wir kommen, wenn es geht.\n\nJa? ",
        ),
        ("de", "Das ist der Punkt. | Es sind drei Komma fünf. | Nein. | Streich das.", None),
        (
            "fr",
            "Vous venez. | Point d'interrogation. | À la ligne. | Oui virgule merci point",
            "Vous venez ?\nOui, merci. ",
        ),
        ("fr", "Le café est à point. | Quel point de vue. | Non. | Efface ça.", None),
        ("es", "Iremos coma si no llueve. | Punto y aparte. | Nota. | Dos puntos.", "Iremos, si no llueve.\n\nNota: "),
        ("es", "Está en coma. | Son las tres en punto. | No. | Borra eso.", None),
        ("it", "Vengo virgola se posso. | A capo. | Tu. | Punto interrogativo.", "Vengo, se posso.\nTu? "),
        ("it", "È a capo della ditta. | Ha segnato due punti. | No. | Cancella questo.", None),
    ],
)
def test_other_languages_have_commands_of_their_own(language, spoken, typed):
    assert Draft(language).says(spoken) == (typed or " ".join(spoken.split(" | ")[:2]) + " ")


@pytest.mark.parametrize(
    ("language", "spoken"),
    [("es", "Cristóbal Colón."), ("de", "Delete Taste."), ("nl", "Scratch that."), ("en", "Punto."), ("", "Komma.")],
)
def test_a_command_is_obeyed_only_in_its_language(language, spoken):
    assert Draft(language).says("Taste.", spoken) == f"Taste. {spoken} "


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_name_acts_when_it_is_said_alone(language):
    for name, sign in phrasebook(language).signs.items():
        text = Draft(language).says("Anna", name, "Otto")
        assert name not in text.lower()
        assert sign.role == "case" or sign.text.strip(" ") in text
    assert "scratch" in phrasebook(language).actions.values()
    assert len(favoured(language)) > 10
