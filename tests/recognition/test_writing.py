from streamasr.protocol import Final, Partial
from streamasr.text.continued import join_continued
from tests.support import fed, of, said, speech

INVOICE = "The invoice comes to $25 and is due on March 3rd."


def test_sentences_with_long_pauses_each_get_a_capital_and_a_stop(new_stream):
    finals = of(Final, fed(new_stream(), speech("question", "invoice", "light", pause=2)))
    assert [final.text for final in finals] == ["Where did you put the keys?", INVOICE, "Turn on the kitchen light."]
    assert "twenty five dollars" in said(finals)[1]
    assert not any(final.continues for final in finals)


def test_a_sentence_goes_on_after_a_pause_to_think(new_stream):
    finals = of(Final, fed(new_stream(), speech("thinking", "paris")))
    assert [final.continues for final in finals] == [False, True]
    assert [final.text for final in join_continued(finals)] == ["I think we should send it to the office in Paris."]


def test_a_number_goes_on_after_a_pause(new_stream):
    finals = of(Final, fed(new_stream(), speech("twenty", "dollars")))
    assert len(finals) == 2
    assert [final.text for final in join_continued(finals)] == [INVOICE]


def test_punctuation_and_capitals_can_be_turned_off(new_stream):
    texts = [
        of(Final, fed(new_stream(**{setting: False}), speech("question")))[0].text
        for setting in ("punctuation", "capitals")
    ]
    assert texts == ["Where did you put the keys", "where did you put the keys?"]


def test_early_punctuation_is_kept_to(new_stream):
    events = fed(new_stream(live=True, early_punctuation=True), speech("question", "light", pause=0.25), speech("yes"))
    for final in of(Final, events):
        for partial in (partial for partial in of(Partial, events) if partial.utterance == final.utterance):
            shown = [word.written for word in partial.words[: partial.stable]]
            assert shown == [word.written for word in final.words[: partial.stable]]
    assert any("?" in word.written for partial in of(Partial, events) for word in partial.words[: partial.stable])


def test_lone_words_are_recognised(new_stream):
    heard = said(of(Final, fed(new_stream(), speech("yes", "two", "enter", "four"))))
    assert [{"to": "two", "too": "two", "for": "four"}.get(word, word) for word in heard] == [
        "yes",
        "two",
        "enter",
        "four",
    ]
