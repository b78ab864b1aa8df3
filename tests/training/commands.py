"""A few commands to train on: synthesised speech, at several speeds."""

from functools import cache

import soxr

from streamasr.training.examples import Example
from tests.support import speech

COMMANDS = {"enter": "enter", "yes": "yes", "sleep": "go to sleep"}


@cache
def spoken_at(name, speed):
    return soxr.resample(speech(name, pause=0), speed, 1)


def examples(takes=5):
    speeds = [1.01, 0.92, 1.08, 0.96, 1.04][:takes]
    return [
        Example(name, spoken_at(name, speed), tuple(text.split()))
        for name, text in COMMANDS.items()
        for speed in speeds
    ]
