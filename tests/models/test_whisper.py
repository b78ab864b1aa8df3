import numpy as np
import pytest

from streamasr.models.whisper.network import COMMON_TOKENS, Network
from streamasr.models.whisper.punctuator import MODEL, PROMPT, prepare
from streamasr.models.whisper.transformer import Transformer
from streamasr.nn.weights import load_weights
from streamasr.units import RATE
from tests.support import AUDIO, FIRST, SECOND


def test_the_punctuation_model_matches_transformers():
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    reference = transformers.WhisperForConditionalGeneration.from_pretrained(MODEL[0], revision=MODEL[1]).eval()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(prepare() / "tokenizer.json"))
    tokens = np.array(tokenizer.encode(f"{PROMPT} {FIRST}. {SECOND}.", add_special_tokens=False))
    mel = transformers.WhisperFeatureExtractor()(AUDIO, sampling_rate=RATE, return_tensors="pt").input_features
    model, places, rare = (
        Transformer(load_weights(prepare(), Network), 2),
        np.arange(3, tokens.size),
        np.arange(9000, 9020),
    )
    ours = model.read(model.listen(mel[0].T.numpy()), tokens, places, rare)
    with torch.inference_mode():
        theirs = reference(mel, decoder_input_ids=torch.tensor(tokens[None])).logits[0].numpy()
    theirs = theirs[places][:, [*range(COMMON_TOKENS), *rare]]
    assert (ours.argmax(axis=1) == theirs.argmax(axis=1)).mean() > 0.9
    assert (ours - theirs).std(axis=1).mean() < 0.1 * theirs.std(axis=1).mean()
