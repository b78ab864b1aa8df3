# /// script
# requires-python = "==3.14.*"
# dependencies = ["faster-whisper", "onnx", "piper-tts"]
# ///
"""What needs onnxruntime, which has no build for Python 3.15. It answers the pickled calls of `onnx_calls`."""

import pickle
import sys
from functools import cache

import numpy as np
from faster_whisper import WhisperModel
from onnxruntime.quantization import QuantType, quantize_dynamic
from piper_tts import PiperVoice, SynthesisConfig

voice_at, whisper_at = cache(PiperVoice.load), cache(WhisperModel)


def synthesise(path, text):
    """Return the samples, as bytes of floats, and their rate."""
    chunks = voice_at(path).synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0))
    return b"".join(chunk.audio_float_array.tobytes() for chunk in chunks), voice_at(path).config.sample_rate


def quantise(source, target, signed):
    quantize_dynamic(source, target, weight_type=QuantType.QInt8 if signed else QuantType.QUInt8)


def whisper(folder, samples):
    model = whisper_at(folder, device="cpu", compute_type="int8", cpu_threads=1)
    parts, _ = model.transcribe(np.frombuffer(samples, np.float32), language="en", beam_size=1)
    return "".join(part.text for part in parts)


while sys.stdin.buffer.peek():
    name, arguments = pickle.load(sys.stdin.buffer)
    pickle.dump(globals()[name](*arguments), sys.stdout.buffer)
    sys.stdout.flush()
