import pickle
from itertools import combinations, pairwise, product

import numpy as np
import pytest

from streamasr.protocol import Word
from streamasr.speakers import clustering
from streamasr.speakers.clustering import DOUBT_FRAMES, cluster
from streamasr.speakers.live import LiveLabeller
from streamasr.speakers.log import VoiceLog
from streamasr.speakers.offline import label_recording
from streamasr.speakers.turns import best_speakers, change_costs, phrases
from streamasr.speakers.voices import Projection, Voices, unit
from tests.speakers.talk import conversation, final_of, labels_of, numbered, voices_of
from tools.benchmark.speakers import wrong_words


def label_live(heard, count=0):
    labeller = LiveLabeller(count)
    return [part for final, voices in heard for part in labeller.label(final, voices)]


def test_a_word_has_the_latest_frames_whose_middles_it_covers():
    log = VoiceLog(Projection(mean=np.ones(1), matrix=np.ones((1, 1))), kept=5200)
    log.store([-640, 640, 1920, 3200], np.array([[99], [2], [3], [99]]))
    log.store([3200, 4480, 5760], np.array([[5], [9], [17]]))
    voices = log.voices([Word("a", -1, 0.16, 1), Word("b", 0.16, 0.17, 1), Word("c", 0.17, 9, 1)])
    assert (voices.sums[:, 0].tolist(), voices.frames.tolist()) == ([1 + 2, 0, 4 + 8 + 16], [2, 0, 3])


@pytest.mark.parametrize("seed", range(10))
def test_the_path_is_the_best_of_all(seed):
    random = np.random.default_rng(seed)
    words, speakers = Voices(random.normal(0, 3, (6, 4)), np.ones(6)), random.normal(size=(3, 4))
    costs, fits = np.array([1, *random.choice([1, 4, np.inf], 5)]), words.sums @ unit(speakers).T

    def score(path):
        changes = sum(cost for cost, (a, b) in zip(costs, pairwise([2, *path]), strict=True) if a != b)
        return fits[range(6), path].sum() - changes

    assert tuple(best_speakers(words, costs, speakers, last=2)) == max(product(range(3), repeat=6), key=score)


@pytest.mark.parametrize("seed", range(5))
def test_clustering_merges_the_nearest_two_each_time(seed):
    random = np.random.default_rng(seed)
    voices, groups = Voices(random.normal(size=(12, 5)), random.integers(1, 200, 12)), [[at] for at in range(12)]

    def distance(pair):
        a, b = (unit(voices.sums[group].sum(axis=0)) for group in pair)
        return (1 - a @ b) / (1 + sum(DOUBT_FRAMES / voices.frames[group].sum() for group in pair))

    while len(groups) > 3:
        pair = min(combinations(groups, 2), key=distance)
        groups = [group for group in groups if group not in pair] + [sorted(pair[0] + pair[1])]
    found = cluster(voices, 3)
    assert sorted(np.flatnonzero(found == group).tolist() for group in range(3)) == sorted(groups)


def test_phrases_are_clauses_or_even_shares_of_them():
    final = final_of("Yes, it costs $25. five~ dollars~ " + "on " * 23 + "end.")
    words = voices_of([0] * len(final.words), np.random.default_rng(0))
    assert np.bincount(phrases(words, change_costs(final))).tolist() == [1, 5, 7, 6, 6, 5]


@pytest.mark.parametrize("speakers", [1, 2, 3, 8])
def test_a_recordings_speakers_are_found_and_numbered_as_they_first_speak(speakers):
    heard, truth = conversation(speakers, 100)
    finals = label_recording(heard)
    assert labels_of(finals) == numbered(truth)
    assert [word for final in finals for word in final.words] == [word for final, _ in heard for word in final.words]


@pytest.mark.parametrize("speakers", [1, 2, 4])
def test_live_labels_are_right_once_each_voice_has_been_heard(speakers):
    heard, truth = conversation(speakers, 100)
    labels = labels_of(label_live(heard))
    assert set(labels) == {str(number + 1) for number in range(speakers)}
    assert wrong_words(list(zip(truth, labels, strict=True))) < 0.02 * len(truth)
    assert wrong_words(list(zip(truth, labels, strict=True))[300:]) == 0


@pytest.mark.parametrize("label", [label_recording, label_live])
def test_a_given_number_of_speakers_is_never_exceeded(label):
    heard, _ = conversation(5, 40)
    assert set(labels_of(label(heard, 3))) == {"1", "2", "3"}
    assert set(labels_of(label(heard, 1))) == {"1"}


@pytest.mark.parametrize("label", [label_recording, label_live])
def test_a_speaker_keeps_the_label_through_a_long_silence(label):
    heard = conversation([0], 4)[0] + conversation([1, 2], 200)[0] + conversation([0], 1, seed=1)[0]
    first, *others, last = label(heard)
    assert first.speaker == last.speaker == "1"
    assert "1" not in labels_of(others[10:])


@pytest.mark.parametrize("label", [label_recording, label_live])
@pytest.mark.parametrize(
    ("text", "fields", "parts"),
    [
        ("so we went and then", {}, ["so we", "went and then"]),
        ("for $125 hundred~ twenty~ five~", {}, ["for $125"]),
        ("Is it? um~ I think", {}, ["Is it?", "I think"]),
        ("turn on the kitchen light", {"rule": "light"}, ["turn on the kitchen light"]),
    ],
)
def test_a_final_is_split_at_a_change_but_not_in_a_number_or_a_command(label, text, fields, parts):
    whose = [0, 0, 1, 1, 1] if "$" not in text else [0, 0, 0, 0, 1]
    last = final_of(text, 1000, **fields), voices_of(whose, np.random.default_rng(0))
    assert [final.text for final in label([*conversation(2, 20)[0], last]) if final.start >= 1000] == parts


@pytest.mark.parametrize("label", [label_recording, label_live])
@pytest.mark.parametrize("count", [0, 3])
def test_too_little_speech_is_one_speakers(label, count):
    no_frames = final_of("Oh."), Voices(np.zeros((1, 96)), np.zeros(1, int))
    word = final_of("Yes.", 1), voices_of([0], np.random.default_rng(0))
    assert label([], count) == []
    assert labels_of(label([no_frames], count)) == ["1"]
    assert labels_of(label([no_frames, word, no_frames], count)) == ["1"] * 3


@pytest.mark.parametrize("label", [label_recording, label_live])
def test_an_odd_phrase_does_not_become_a_speaker_by_recurring_in_a_long_recording(label):
    odd = final_of("Ha ha ha."), voices_of([1] * 3, np.random.default_rng(0))
    assert set(labels_of(label([*conversation(1, 30)[0], odd] * 8))) == {"1"}


@pytest.mark.parametrize("label", [label_recording, label_live])
def test_lone_words_that_are_alike_do_not_become_a_speaker(label):
    no = final_of("No."), voices_of([1], np.random.default_rng(0))
    assert set(labels_of(label(conversation(1, 30)[0] + [no] * 12))) == {"1"}


def test_a_newcomer_is_found_as_quickly_after_a_long_time():
    newcomer, said = conversation([1], 5)
    labels = labels_of(label_live(conversation(1, 500)[0] + newcomer))
    assert set(labels[-len(said) + 20 :]) == {"2"}


def test_work_on_a_recording_is_linear(monkeypatch):
    compared, distances = [], clustering.distances
    monkeypatch.setattr(
        clustering, "distances", lambda rows, *rest: compared.append(len(rows)) or distances(rows, *rest)
    )

    def work(finals):
        compared.clear()
        label_recording(conversation(3, finals)[0])
        return sum(compared)

    assert work(2000) < 13 * work(200)


def test_live_memory_does_not_grow():
    labeller, sizes = LiveLabeller(), []
    for final, voices in conversation(3, 150)[0]:
        labeller.label(final, voices)
        sizes.append(len(pickle.dumps(labeller)))
    assert sizes[-1] == pytest.approx(sizes[50], rel=0.01)
