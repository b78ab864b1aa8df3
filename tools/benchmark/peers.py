"""Other recognizers, each on one thread and given whole clips. Needs the `peers` extra."""

import os

import platformdirs

from streamasr.audio.playback import to_pcm
from streamasr.models.parakeet.model import DEFAULT
from streamasr.units import RATE
from tools.benchmark.onnx_calls import call
from tools.benchmark.sherpa import sherpa_onnx


def pocketsphinx():
    from pocketsphinx import Decoder

    decoder = Decoder(loglevel="FATAL")

    def recognise(audio):
        decoder.start_utt()
        decoder.process_raw(to_pcm(audio), full_utt=True)
        decoder.end_utt()
        return decoder.hyp().hypstr if decoder.hyp() else ""

    return recognise


def faster_whisper():
    from ctranslate2.converters import TransformersConverter

    folder = platformdirs.user_cache_path("streamasr-peers") / "whisper-base"
    if not (folder / "tokenizer.json").exists():
        converter = TransformersConverter("openai/whisper-base", copy_files=["tokenizer.json"])
        converter.convert(os.fspath(folder), quantization="int8", force=True)
    call("whisper", os.fspath(folder), bytes(4 * RATE))  # That loads the model.
    return lambda audio: call("whisper", os.fspath(folder), audio.tobytes())


def transformers():
    import torch
    from transformers import AutoProcessor, ParakeetForTDT

    torch.set_num_threads(1)
    name, revision = DEFAULT
    processor = AutoProcessor.from_pretrained(name, revision=revision)
    model = ParakeetForTDT.from_pretrained(name, revision=revision, dtype=torch.float32)

    @torch.inference_mode()
    def recognise(audio):
        features = processor(audio, sampling_rate=RATE, return_tensors="pt")
        labels = model.generate(**features, max_new_tokens=2000, decoder_start_token_id=model.config.blank_token_id)
        return processor.batch_decode(labels.sequences, skip_special_tokens=True)[0]

    return recognise


PEERS = {
    "transformers": transformers,
    "sherpa-onnx": sherpa_onnx,
    "faster-whisper": faster_whisper,
    "pocketsphinx": pocketsphinx,
}
