"""Speech from Piper, the same at every run."""

from functools import cache
from pathlib import Path

import numpy as np
import soxr

from streamasr.store import download
from streamasr.units import RATE
from tools.benchmark.onnx_calls import call

REPOSITORY = "rhasspy/piper-voices"
VOICES = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}


@cache
def downloaded(voice):
    download(REPOSITORY, None, [f"{VOICES[voice]}.json"])
    return str(download(REPOSITORY, None, [VOICES[voice]]) / Path(VOICES[voice]).name)


def say(text, voice="ljspeech"):
    audio, rate = call("synthesise", downloaded(voice), text)
    return soxr.resample(np.frombuffer(audio, np.float32), rate, RATE) / 2
