import subprocess
import tempfile
from pathlib import Path

import pytest

from streamasr.recognition.recognizer import Recognizer
from streamasr.recognition.setup import build_setup
from streamasr.settings import Settings
from tests.support import RunningDaemon, needs, until


@pytest.fixture(autouse=True)
def runtime(monkeypatch):
    """Keep each test away from the user's daemon and settings. Socket paths must be short."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        monkeypatch.setenv("XDG_CONFIG_HOME", folder)
        yield Path(folder)


@pytest.fixture(scope="session")
def recognizer():
    return Recognizer()


@pytest.fixture
def new_stream(recognizer):
    def make(live=False, **settings):
        stream = recognizer.stream(live)
        stream.setup = build_setup(Settings(**settings), recognizer.model)
        return stream

    return make


@pytest.fixture
def serve(recognizer):
    """Start daemons. The `recognizer` has already fetched the model and compiled the kernels."""
    daemons = []
    yield lambda *flags, **options: daemons.append(RunningDaemon(*flags, **options)) or daemons[-1]
    for daemon in daemons:
        with daemon.process:
            daemon.process.kill()


class SoundServer:
    """A PulseAudio of our own, whose default source hears whatever is played: 48 kHz, stereo."""

    def __init__(self, folder):
        self.socket = folder / "pulse-socket"
        self.start()

    def start(self):
        self.socket.unlink(missing_ok=True)
        modules = [
            "module-null-sink sink_name=mic rate=48000 channels=2 norewinds=1",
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


@pytest.fixture
def sound(runtime, monkeypatch):
    needs("pulseaudio", "paplay")
    (runtime / "alsa.conf").write_text("pcm.default { type pulse }")
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(runtime / "alsa.conf"))
    monkeypatch.setenv("PULSE_SERVER", f"unix:{runtime}/pulse-socket")
    server = SoundServer(runtime)
    yield server
    server.kill()
