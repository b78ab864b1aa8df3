"""What tests in several folders share."""

import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import av
import numpy as np
import pytest

from streamasr.audio.files import SAMPLE, read_audio
from streamasr.client import Client
from streamasr.protocol import Final, Status
from streamasr.units import RATE

STREAMASR = [sys.executable, "-m", "streamasr"]
FIRST = "these words appear on the screen while you are still speaking"
SECOND = "any application on this computer can subscribe to them"
AUDIO = read_audio(SAMPLE)
PATIENCE = 60


def trimmed(audio):
    loud = np.flatnonzero(abs(audio) > 0.01)
    return audio[loud[0] : loud[-1]]


SAYS_FIRST, SAYS_SECOND = trimmed(AUDIO[: int(3.8 * RATE)]), trimmed(AUDIO[int(3.8 * RATE) :])


def speech(*names, pause=1.0):
    """Return the named clips of tests/speech, each followed by a pause."""
    clips = [trimmed(read_audio(Path(__file__).parent / f"speech/{name}.opus")) for name in names]
    return np.concatenate([part for clip in clips for part in (clip, quiet(pause))])


def quiet(seconds):
    return np.random.default_rng(0).normal(0, 1e-3, int(seconds * RATE)).astype(np.float32)


def pcm(*parts):
    return (np.concatenate(parts) * 32767).astype("<i2").tobytes()


def said(finals):
    return [" ".join(word.word for word in final.words) for final in finals if final.words]


def of(kind, events):
    return [event for event in events if isinstance(event, kind)]


def fed(stream, *parts, block=320, partials=True):
    audio = np.concatenate(parts)
    return [event for at in range(0, audio.size, block) for event in stream.feed(audio[at : at + block], 0, partials)]


def until(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return result


def needs(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"needs {', '.join(missing)}")


def streamasr(*arguments, **options):
    return subprocess.run([*STREAMASR, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options)


def encode(path, audio, codec="pcm_s16le", rate=RATE, layout="mono", video=False):
    with av.open(f"file:{path}", "w") as container:
        picture = container.add_stream("mpeg4", rate=1) if video else None
        track = container.add_stream(codec, rate=rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(audio[None], "flt", "mono")
        frame.rate = RATE
        if picture:
            container.mux([*picture.encode(av.VideoFrame(640, 480)), *picture.encode()])
        container.mux([*track.encode(frame), *track.encode()])
    return path


class RunningDaemon:
    """`streamasr serve` in its own process, with a subscriber that collects its events."""

    def __init__(self, *flags, command="serve"):
        self.process = subprocess.Popen([*STREAMASR, command, *map(str, flags)], stdin=subprocess.PIPE, bufsize=0)
        self.client, self.events = Client(), []
        self._subscriber = threading.Thread(target=self._collect, daemon=True)
        self._subscriber.start()

    def _collect(self):
        for event in self.client.events():
            self.events.append(event)
            if self.process.poll() is not None or getattr(event, "state", "") == "stopped":
                return

    @property
    def finals(self):
        return of(Final, self.events)

    def reaches(self, state):
        until(lambda: [status.state for status in of(Status, self.events)[-1:]] == [state])
        return self

    def hears(self, *parts):
        self.process.stdin.write(pcm(*parts))

    def ends(self):
        status = self.process.wait(PATIENCE)
        self._subscriber.join(PATIENCE)
        return status


class ServingDaemon:
    """`streamasr serve` with every gateway on a free port, and its sockets and keys in `folder`."""

    def __init__(self, folder, *flags, keys=None):
        self.environment = os.environ | {"XDG_RUNTIME_DIR": str(folder), "XDG_CONFIG_HOME": str(keys or folder)}
        ways = "--streams", "local tcp://127.0.0.1:*", "--wyoming", "127.0.0.1:0", "--websocket", "127.0.0.1:0"
        self._command = [*STREAMASR, "serve", *ways, *map(str, flags)]
        self.client = Client(*(f"ipc://{folder}/streamasr/{name}" for name in ("pub", "control")))

    def __enter__(self):
        self.process = subprocess.Popen(self._command, stdin=subprocess.PIPE, bufsize=0, env=self.environment)
        next(event for event in self.client.events("status") if getattr(event, "state", "") == "listening")
        self.status = self.client.command("status")
        self.local, self.remote = self.status["streams"].split()
        self.web, self.token = self.status["websocket"], self.status["captions"].rpartition("=")[2]
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()

    def hears(self, *parts):
        self.process.stdin.write(pcm(*parts))


class SoundServer:
    """A PulseAudio of our own, whose default source hears whatever is played: 48 kHz, stereo."""

    MICROPHONE = "module-null-sink sink_name=mic rate=48000 channels=2 norewinds=1"

    def __init__(self, folder):
        self.socket = folder / "pulse-socket"
        self.start()

    @staticmethod
    def environment(folder):
        (folder / "alsa.conf").write_text("pcm.default { type pulse }")
        return {"ALSA_CONFIG_PATH": str(folder / "alsa.conf"), "PULSE_SERVER": f"unix:{folder}/pulse-socket"}

    def unplug(self):
        subprocess.run(["pactl", "unload-module", "module-null-sink"], check=True)

    def plug(self):
        subprocess.run(["pactl", "load-module", *self.MICROPHONE.split()], check=True, capture_output=True)

    def start(self):
        self.socket.unlink(missing_ok=True)
        modules = [
            self.MICROPHONE,
            f"module-native-protocol-unix socket={self.socket} auth-anonymous=1",
        ]
        command = ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", *(f"--load={m}" for m in modules)]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        until(self.socket.exists)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def play(self, path):
        subprocess.run(["paplay", "--latency-msec=20", "-d", "mic", path], check=True)

    def recorders(self):
        return subprocess.check_output(["pactl", "list", "short", "source-outputs"]).count(b"\n")
