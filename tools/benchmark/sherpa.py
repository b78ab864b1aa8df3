"""sherpa-onnx on the default model's weights, exported from PyTorch and quantised to 8 bits by onnxruntime."""

import json
import tempfile

import platformdirs

from streamasr.models.parakeet.model import DEFAULT, FILES
from streamasr.store import download
from streamasr.units import RATE
from tools.benchmark.onnx_calls import call

LABELS, SIZE, BANDS = 8192, 640, 128
METADATA = {
    "vocab_size": LABELS,
    "normalize_type": "per_feature",
    "subsampling_factor": 8,
    "model_type": "EncDecRNNTBPEModel",
    "pred_rnn_layers": 2,
    "pred_hidden": SIZE,
    "feat_dim": BANDS,
    "url": DEFAULT[0],  # The "tdt" in it tells sherpa-onnx of the durations.
}


def parts():
    """Yield the name of each of the three networks, its module, and example inputs."""
    import torch
    from transformers import ParakeetForTDT

    class Part(torch.nn.Module):
        model = ParakeetForTDT.from_pretrained(
            DEFAULT[0], revision=DEFAULT[1], dtype=torch.float32, attn_implementation="eager"
        )

        def __init__(self):
            super().__init__()
            self.net = self.model

    class Encoder(Part):
        def forward(self, features, length):
            mask = torch.arange(features.shape[2]) < length[:, None]
            frames = self.net.encoder(features.transpose(1, 2), attention_mask=mask).last_hidden_state
            return self.net.encoder_projector(frames).transpose(1, 2), (length + 7) // 8

    class Decoder(Part):
        def forward(self, labels, length, hidden, cell):
            outputs, states = self.net.decoder.lstm(self.net.decoder.embedding(labels), (hidden, cell))
            return self.net.decoder.decoder_projector(outputs).transpose(1, 2), length + 0, *states

    class Joiner(Part):
        def forward(self, frame, prediction):
            return self.net.joint.head(torch.relu(frame + prediction).transpose(1, 2))[:, None]

    label = torch.ones(1, 1, dtype=torch.int32)
    yield "encoder", Encoder(), (torch.randn(1, BANDS, 200), torch.tensor([200]))
    yield "decoder", Decoder(), (label, label[0].clone(), torch.zeros(2, 1, SIZE), torch.zeros(2, 1, SIZE))
    yield "joiner", Joiner(), (torch.zeros(1, SIZE, 1), torch.zeros(1, SIZE, 1))


def export(folder):
    import onnx
    import torch

    for name, module, example in parts():
        with tempfile.TemporaryDirectory() as scratch:
            whole, small = f"{scratch}/model.onnx", folder / f"{name}.onnx"
            axes = {"input": {2: "mel_frames"}} if name == "encoder" else None
            torch.onnx.export(module.eval(), example, whole, input_names=["input"], dynamic_axes=axes, dynamo=False)
            call("quantise", whole, str(small), name != "encoder")
        model = onnx.load(small)
        onnx.helper.set_model_props(model, {key: str(value) for key, value in METADATA.items()})
        onnx.save(model, small)
    vocab = json.loads((download(*DEFAULT, FILES) / "tokenizer.json").read_bytes())["model"]["vocab"]
    pieces = [*sorted(vocab, key=vocab.get)[:LABELS], "<blk>"]
    (folder / "tokens.txt").write_text("".join(f"{piece} {number}\n" for number, piece in enumerate(pieces)), "utf-8")


def sherpa_onnx(threads=1):
    from sherpa_onnx import OfflineRecognizer

    folder = platformdirs.user_cache_path("streamasr-peers") / "sherpa-tdt"
    if not (folder / "tokens.txt").exists():
        folder.mkdir(parents=True, exist_ok=True)
        export(folder)
    files = (str(folder / name) for name in ("encoder.onnx", "decoder.onnx", "joiner.onnx", "tokens.txt"))
    model = OfflineRecognizer.from_transducer(*files, threads, feature_dim=BANDS, model_type="nemo_transducer")

    def recognise(audio):
        stream = model.create_stream()
        stream.accept_waveform(RATE, audio)
        model.decode_stream(stream)
        return stream.result.text

    return recognise
