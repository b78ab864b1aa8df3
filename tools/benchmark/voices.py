"""Speech from Piper, the same at every run. Needs the `peers` extra."""

from functools import cache

import numpy as np
import soxr
from huggingface_hub import hf_hub_download

from streamasr.units import RATE

REPOSITORY = "rhasspy/piper-voices"
VOICES = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}


@cache
def loaded(voice):
    from piper import PiperVoice

    hf_hub_download(REPOSITORY, f"{VOICES[voice]}.json")
    return PiperVoice.load(hf_hub_download(REPOSITORY, VOICES[voice]))


def say(text, voice="ljspeech"):
    from piper import SynthesisConfig

    chunks = loaded(voice).synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0))
    audio = np.concatenate([chunk.audio_float_array for chunk in chunks])
    return soxr.resample(audio, loaded(voice).config.sample_rate, RATE) / 2
