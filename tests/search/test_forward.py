import numpy as np
import pytest

from streamasr.models.parakeet.model import DEFAULT
from streamasr.nn.transducer import join
from streamasr.search.forward import forward, predictions
from streamasr.store import download
from tests.search.test_transducer import SPELLINGS, generated


@pytest.mark.parametrize("labels", [[], [1], [0, 1, 1]])
@pytest.mark.parametrize("seed", range(3))
def test_it_is_the_sum_over_every_alignment(seed, labels):
    network, frames = generated(seed, 4)
    states = predictions(network, labels)

    def chance(frame, done):
        if frame >= len(frames):
            return float(done == len(labels))
        odds, durations = np.split(np.exp(join(network, frames[frame], states[done : done + 1])[0]), [len(SPELLINGS)])
        return sum(
            share * odds[network.blank] * chance(frame + max(1, duration), done)
            + sum(share * odds[label] * chance(frame + duration, done + 1) for label in labels[done : done + 1])
            for duration, share in zip(network.durations, durations, strict=True)
        )

    assert forward(network, frames, states, labels) == pytest.approx(np.log(chance(0, 0)), abs=1e-4)


def test_text_is_split_as_by_the_models_own_tokenizer(recognizer):
    tokenizers = pytest.importorskip("tokenizers")
    reference = tokenizers.Tokenizer.from_file(str(download(*DEFAULT, ["tokenizer.json"]) / "tokenizer.json"))
    for text in "Dear Krzysztof, isn't it well-known?", "München und Владимир.", "Balasubramanian said kubectl":
        assert recognizer.model.head.scorer.labels(text) == reference.encode(text, add_special_tokens=False).ids
