import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

from streamasr.audio.files import read_audio
from streamasr.recognition.recognizer import Recognizer
from streamasr.recognition.setup import build_setup
from streamasr.recognition.stream import Options, Stream
from streamasr.settings import Settings
from tests.support import RunningDaemon, SoundServer, needs, quiet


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
        return Stream(build_setup(Settings(**settings), recognizer.model), Options("test", live))

    return make


@pytest.fixture
def spoken(tmp_path):
    def say(voice, text):
        needs("espeak-ng")
        subprocess.run(["espeak-ng", "-v", voice, "-s", "150", "-w", tmp_path / "said.wav", text], check=True)
        return np.concatenate([read_audio(tmp_path / "said.wav"), quiet(1)])

    return say


@pytest.fixture
def serve(recognizer):
    """Start daemons. The `recognizer` has already fetched the model and compiled the kernels."""
    daemons = []
    yield lambda *flags, **options: daemons.append(RunningDaemon(*flags, **options)) or daemons[-1]
    for daemon in daemons:
        with daemon.process:
            daemon.process.kill()


@pytest.fixture
def sound(runtime, monkeypatch):
    needs("pulseaudio", "paplay")
    for name, value in SoundServer.environment(runtime).items():
        monkeypatch.setenv(name, value)
    server = SoundServer(runtime)
    yield server
    server.kill()
