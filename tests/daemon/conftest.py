import socket
import subprocess
import tempfile
from contextlib import ExitStack

import pytest

from tests.support import ServingDaemon, needs


@pytest.fixture(scope="module")
def gateways(recognizer):
    """One daemon for a module's tests, with every way in, and a microphone that hears what it is told."""
    with tempfile.TemporaryDirectory() as folder, ServingDaemon(folder, "--input", "-", "--max-streams", 4) as daemon:
        yield daemon


@pytest.fixture
def guten_morgen(tmp_path):
    """Too few words to change a stream's language."""
    needs("espeak-ng")
    subprocess.run(["espeak-ng", "-v", "de", "-s", "150", "-w", tmp_path / "said.wav", "Guten Morgen."], check=True)
    return tmp_path / "said.wav"


@pytest.fixture
def free_ports():
    def find(count):
        with ExitStack() as stack:
            return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]

    return find
