"""sherpa-onnx on the CTC model's weights, exported from PyTorch and quantised to 8 bits by onnxruntime."""

import json
import tempfile

import platformdirs

from streamasr.models.parakeet.model import CTC, FILES
from streamasr.store import download
from streamasr.units import RATE

METADATA = {
    "vocab_size": 1025,
    "normalize_type": "per_feature",
    "subsampling_factor": 8,
    "model_type": "EncDecCTCModelBPE",
}


def export(folder):
    import onnx
    import torch
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from transformers import ParakeetForCTC

    class Exported(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = ParakeetForCTC.from_pretrained(
                CTC[0], revision=CTC[1], dtype=torch.float32, attn_implementation="eager"
            )

        def forward(self, features, length):
            mask = torch.arange(features.shape[2]) < length[:, None]
            return self.model(features.transpose(1, 2), attention_mask=mask).logits.log_softmax(-1)

    with tempfile.TemporaryDirectory() as scratch:
        whole, example = f"{scratch}/model.onnx", (torch.randn(1, 80, 200), torch.tensor([200]))
        names = {"input_names": ["audio_signal", "length"], "output_names": ["logprobs"]}
        axes = {"audio_signal": {2: "mel_frames"}, "logprobs": {1: "frames"}}
        torch.onnx.export(Exported().eval(), example, whole, **names, dynamic_axes=axes, dynamo=False)
        quantize_dynamic(whole, folder / "model.onnx", weight_type=QuantType.QUInt8)
    model = onnx.load(folder / "model.onnx")
    onnx.helper.set_model_props(model, {key: str(value) for key, value in METADATA.items()})
    onnx.save(model, folder / "model.onnx")
    vocab = json.loads((download(*CTC, FILES) / "tokenizer.json").read_bytes())["model"]["vocab"]
    pieces = [*sorted(vocab, key=vocab.get)[:1024], "<blk>"]
    (folder / "tokens.txt").write_text("".join(f"{piece} {number}\n" for number, piece in enumerate(pieces)), "utf-8")


def sherpa_onnx(threads=1):
    from sherpa_onnx import OfflineRecognizer

    folder = platformdirs.user_cache_path("streamasr-peers") / "sherpa"
    if not (folder / "tokens.txt").exists():
        folder.mkdir(parents=True, exist_ok=True)
        export(folder)
    model = OfflineRecognizer.from_nemo_ctc(str(folder / "model.onnx"), str(folder / "tokens.txt"), threads)

    def recognise(audio):
        stream = model.create_stream()
        stream.accept_waveform(RATE, audio)
        model.decode_stream(stream)
        return stream.result.text

    return recognise
