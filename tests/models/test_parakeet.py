import json
from itertools import groupby

import numpy as np
import pytest

from streamasr.errors import StreamasrError
from streamasr.models.parakeet.cache import CONTEXT, Cache
from streamasr.models.parakeet.model import CTC, load_parakeet
from streamasr.recognition.recognizer import Recognizer
from streamasr.settings import Settings
from streamasr.units import RATE
from tests.support import AUDIO, FIRST, SECOND, quiet, speech

UNMUTED = AUDIO + quiet(20)[: AUDIO.size]
"""We replace digital silence, and the reference does not."""


@pytest.fixture(scope="module")
def ctc():
    return load_parakeet(CTC[0], 2)


def whole_clip(model, audio):
    encoder = model.encoder()
    encoder.push(np.pad(audio, (0, 200)))
    return encoder.final_pass(audio.size).values


def reference_scores(reference, audio):
    import torch
    from transformers import ParakeetFeatureExtractor

    with torch.inference_mode():
        features = ParakeetFeatureExtractor()(audio, sampling_rate=RATE, return_tensors="pt")
        return reference.eval()(**features).logits[0].log_softmax(-1).numpy()


def test_the_ctc_model_matches_transformers(ctc):
    transformers = pytest.importorskip("transformers")
    reference = transformers.ParakeetForCTC.from_pretrained(CTC[0], revision=CTC[1], dtype="float32")
    ours = whole_clip(ctc, UNMUTED)
    theirs = reference_scores(reference, UNMUTED)[: len(ours)]
    assert (ours.argmax(axis=1) == theirs.argmax(axis=1)).mean() > 0.97
    assert np.median(abs(ours - theirs)) < 0.1 * theirs.std()


@pytest.mark.parametrize(("dtype", "bias"), [("float32", True), ("bfloat16", False)])
def test_a_folder_with_another_shape_matches_transformers(tmp_path, monkeypatch, dtype, bias):
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    torch.manual_seed(0)
    encoder = {"hidden_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 80}
    encoder |= {"conv_kernel_size": 5, "attention_bias": bias, "convolution_bias": bias, "scale_input": bias}
    config = transformers.ParakeetCTCConfig(vocab_size=4, pad_token_id=3, encoder_config=encoder)
    reference = transformers.ParakeetForCTC(config)
    for parameter in reference.parameters():  # Weights that keep the signal's size, so that it shows in the scores.
        spread = parameter[0].numel() ** -0.5 if parameter.ndim > 1 else 0.1
        parameter.data += spread * torch.randn_like(parameter)
    reference.to(getattr(torch, dtype)).save_pretrained(tmp_path / "tiny")
    (tmp_path / "tiny/tokenizer.json").write_text(json.dumps({"model": {"vocab": {"<unk>": 0, "b": 2, "▁A": 1}}}))
    model = load_parakeet(str(tmp_path / "tiny"), 1)
    ours = whole_clip(model, UNMUTED)
    theirs = reference_scores(reference.float(), UNMUTED)[: len(ours)]
    assert model.spellings == ["", " a", "b", ""]
    assert abs(ours - theirs).mean() < 0.15 * theirs.std(axis=0).mean()

    path = tmp_path / "tiny/config.json"
    path.write_text(path.read_text().replace('"num_mel_bins": 80', '"num_mel_bins": 128'))
    with pytest.raises(StreamasrError, match=r"sizes in config\.json"):
        load_parakeet(str(tmp_path / "tiny"), 1)


def test_scores_do_not_depend_on_the_number_of_threads():
    assert np.array_equal(
        whole_clip(load_parakeet("parakeet", 1), AUDIO), whole_clip(load_parakeet("parakeet", 3), AUDIO)
    )


def test_partial_passes_after_a_final_one_build_on_it(ctc):
    def text(scores):
        return "".join(ctc.spellings[unit] for unit, _ in groupby(scores.argmax(axis=1)))

    encoder, closed_at = ctc.encoder(), int(6.4 * RATE)
    encoder.push(AUDIO[:closed_at])
    closed = encoder.final_pass(closed_at)
    for block in np.array_split(AUDIO[closed_at:], 5):
        encoder.push(block)
        partial = encoder.partial_pass(quick=False)
    assert text(np.concatenate([closed.values[: closed.settled], partial.values])) == f" {FIRST} {SECOND}"


def test_settling_frames_moves_those_that_follow_them_too(ctc):
    cache = Cache(ctc.conformer.shape)
    cache.memory[0, 0, CONTEXT : CONTEXT + 5, 0] = [1, 2, 3, 4, 5]
    cache.settle(2, following=3)
    assert cache.memory[0, 0, CONTEXT - 2 : CONTEXT + 3, 0].tolist() == [1, 2, 3, 4, 5]


def test_a_folder_that_holds_another_kind_of_model_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(StreamasrError, match=r"cannot read .*config\.json"):
        load_parakeet(str(tmp_path), 1)
    for name in "config.json", "tokenizer.json", "model.safetensors":
        (tmp_path / name).write_text('{"model_type": "whisper"}')
    with pytest.raises(StreamasrError, match=r"not a ParakeetForCTC.*whisper"):
        load_parakeet(str(tmp_path), 1)


def test_only_a_short_utterance_attends_to_the_one_before(ctc):
    cache = Cache(ctc.conformer.shape)
    cache.end_segment(60)
    assert [CONTEXT - cache.first_visible(frames) for frames in (10, 45, 80)] == [40, 5, 0]
    cache.settle(30)
    assert [CONTEXT - cache.first_visible(frames) for frames in (10, 80)] == [40, 30]


def test_a_ctc_model_is_written_by_rules_alone():
    finals = list(Recognizer(Settings(model=CTC[0])).transcribe(speech("invoice", "question")))
    assert [(final.text, final.continues) for final in finals] == [
        ("The invoice comes to $25 and is due on March 3rd", False),
        ("Where did you put the keys", False),
    ]
