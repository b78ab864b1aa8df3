"""A voice agent that repeats what you said, and stops as soon as you speak over it. Wear headphones.

    streamasr serve &
    python tools/agent.py [COMMAND...]

COMMAND speaks the text on its standard input. The default is espeak-ng; on macOS, give `say`.
"""

import subprocess
import sys

from streamasr.client import Client
from streamasr.protocol import Status, Turn


def answer(text):
    return f"You said: {text}"


def speak(text):
    voice = subprocess.Popen(sys.argv[1:] or ["espeak-ng"], stdin=subprocess.PIPE, encoding="utf-8")
    with voice.stdin:
        print(text, file=voice.stdin)
    return voice


voice = state = None
for event in Client().events("turn", "status"):
    match event:
        case Status() if event.state != state:
            state = event.state
            print(f"({state})", flush=True)
        case Turn(active=True) if voice and voice.poll() is None:
            voice.terminate()
            voice.wait()
            print("(interrupted)", flush=True)
        case Turn(active=False, text=text) if text:
            print(reply := answer(text), flush=True)
            voice = speak(reply)
