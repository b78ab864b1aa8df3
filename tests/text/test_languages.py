import pytest

from tests.text.writing import written


@pytest.mark.parametrize(
    ("language", "said", "text"),
    [
        ("de", "Zwischen zweihundert und dreihundert Leute.", "Zwischen 200 und 300 Leute."),
        ("de", "Er kommt um elf, mit drei Komma fünf Litern.", "Er kommt um 11, mit 3,5 Litern."),
        ("de", "Es sind zwanzig Millionen Euro.", "Es sind 20 Millionen Euro."),
        ("fr", "Il a quatre-vingt-dix-sept ans.", "Il a 97 ans."),
        ("fr", "Vingt et un jours, dix pour cent.", "21 jours, 10 pour cent."),
        ("fr", "Entre deux cents et trois cents personnes.", "Entre 200 et 300 personnes."),
        ("es", "¿Treinta y cinco o doscientos veintiún días?", "¿35 o 221 días?"),
        ("es", "Entre doscientos y trescientos.", "Entre 200 y 300."),
        ("it", "Nel duemilaventi costava venti euro.", "Nel 2020 costava 20 euro."),
    ],
)
def test_plain_numbers_are_written(language, said, text):
    assert written(said, language) == text
    assert written(said, language, numbers=False) == said


@pytest.mark.parametrize(
    ("language", "said"),
    [
        ("de", "Ein Hund und ein paar hundert Katzen."),
        ("de", "Zwischen fünf und zwanzig, zwei bis dreihundert, zwanzig bis dreißigtausend."),
        ("de", "Die Elf kam am einundzwanzigsten."),
        ("de", "Null acht fünfzehn."),
        ("fr", "Un livre neuf, deux ou trois cents pages."),
        ("fr", "Le dix-huitième siècle, mille mercis."),
        ("es", "Entre treinta y cinco, mil gracias."),
        ("es", "Son 3 mil quinientos."),
        ("it", "Grazie mille, tu sei cento volte meglio dei venti."),
        ("nl", "Er is ten minste one two three."),
    ],
)
def test_doubtful_numbers_stay_words(language, said):
    assert written(said, language) == said
