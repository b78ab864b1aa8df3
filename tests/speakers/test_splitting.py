import numpy as np
from msgspec.structs import replace

from streamasr.protocol import Alternative
from streamasr.speakers.channels import Channel, label_channels
from streamasr.speakers.splitting import Splitter
from streamasr.text.continued import join_continued
from streamasr.units import RATE
from tests.speakers.talk import final_of


def test_each_part_is_a_whole_final():
    final = final_of("Is it? Yes.", 1, alternatives=[Alternative("is it yes", 0)], language="en")
    final.words[2] = replace(final.words[2], confidence=0.5)
    asked, answered = Splitter().split(final, "112")
    assert (asked.text, asked.speaker, asked.reason, asked.confidence) == ("Is it?", "1", "speaker_change", 1)
    assert (answered.text, answered.speaker, answered.reason, answered.confidence) == ("Yes.", "2", "endpoint", 0.5)
    assert [asked.start, asked.end, answered.start, answered.end] == [1, *[final.words[2].start] * 2, final.end]
    assert (asked.alternatives, answered.alternatives, answered.language) == ([], [], "en")
    assert Splitter().split(final, "111") == [replace(final, speaker="1")]


def joined_texts(first_speakers, second_speakers):
    first, splitter = final_of("Really? It costs 20."), Splitter()
    second = final_of("$5. dollars~ No.", 2, continues=True, joined=["Really?", "It", "costs", "$25.", "", "", "No."])
    parts = splitter.split(first, first_speakers) + splitter.split(second, second_speakers)
    return [final.text for final in join_continued(parts)], [final.joined for final in parts if final.continues]


def test_a_sentence_continues_only_its_own_speakers_words():
    assert joined_texts("1222", "221") == (["Really?", "It costs $25.", "No."], [["It", "costs", "$25.", "", ""]])
    assert joined_texts("1111", "222") == (["Really? It costs 20.", "$5. No."], [])


def conversation(*channels):
    """channels: for each, its finals as (text, start, amplitude)."""
    made = []
    for number, said in enumerate(channels, 1):
        made.append(channel := Channel(number))
        for text, start, amplitude in said:
            channel.add([final := final_of(text, start)])
            channel.meter(np.full(round((final.end - start) * RATE), amplitude, np.float32), round(start * RATE))
    return [(final.speaker, final.text) for final in label_channels(made)]


ASKED, ANSWERED = "When does the morning train leave from here?", "I think that it leaves at about half past nine."


def test_channels_overlap_in_the_order_of_their_starts():
    assert conversation([(ASKED, 1, 1), ("Thanks.", 9, 1)], [], [(ANSWERED, 0.5, 0.01)]) == [
        ("3", ANSWERED),
        ("1", ASKED),
        ("1", "Thanks."),
    ]
    assert conversation([], []) == []


def test_what_both_say_at_once_is_kept_for_both():
    said = conversation([(ASKED, 0, 1), ("Bye.", 9, 1)], [(f"{ANSWERED} {ANSWERED}", 2, 0.1), ("Bye.", 9, 0.1)])
    assert said[-2:] == [("1", "Bye."), ("2", "Bye.")]


def test_what_a_microphone_overhears_is_kept_once_even_if_partly_misheard():
    faint = ASKED.replace("morning", "warning")
    both = [(ASKED, 0, 1), (ANSWERED, 5.1, 0.2)], [(faint, 0.1, 0.2), (ANSWERED, 5, 1)]
    assert conversation(*both) == [("1", ASKED), ("2", ANSWERED)]


def test_mono_in_two_channels_is_one_speaker():
    assert conversation([(ASKED, 0, 1), (ANSWERED, 5, 1)], [(ASKED, 0, 0.99), (ANSWERED, 5, 1.01)]) == [
        ("1", ASKED),
        ("1", ANSWERED),
    ]
