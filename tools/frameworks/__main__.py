"""Checks Pipecat's and LiveKit's own OpenAI classes against a daemon: python -m tools.frameworks [--environment FOLDER]

They are installed into an environment of their own. Each is given the daemon's URL, and a key since it insists on one.
"""

import os
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path

from uv import find_uv_bin

from streamasr.text.spoken import spoken_words
from tests.support import FIRST, SAYS_FIRST, SAYS_SECOND, SECOND, ServingDaemon, pcm, quiet

HERE = Path(__file__).parent
PYTHON = "3.14"
"""Both need onnxruntime, which has no build for 3.15."""
CASES = {
    "with_pipecat.py": ["file", "realtime", "server_vad", "semantic_vad"],
    "with_livekit.py": ["file", "realtime", "own_vad", "semantic_vad"],
}


def install(folder):
    subprocess.run([find_uv_bin(), "venv", "-q", "--allow-existing", "--python", PYTHON, folder], check=True)
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    requirements = HERE / "requirements.txt"
    subprocess.run([find_uv_bin(), "pip", "install", "-q", "--python", python, "-r", requirements], check=True)
    return python


def passes(python, script, case, daemon):
    """A script reads 16 kHz samples from its input, and prints each transcript."""
    audio = pcm(quiet(0.5), SAYS_FIRST, quiet(1.5), SAYS_SECOND, quiet(2.5))
    command = [python, HERE / script, case, daemon.web]
    result = subprocess.run(command, input=audio, stdout=subprocess.PIPE, timeout=120, check=False)
    lines = result.stdout.decode().splitlines()
    right = not result.returncode and spoken_words(" ".join(lines)) == f"{FIRST} {SECOND}".split()
    print("ok    " if right else "FAILED", script, case, lines, flush=True)
    return right


parser = ArgumentParser(description=__doc__)
parser.add_argument("--environment", type=Path, default=HERE / ".venv", help="where to install them")
python = install(parser.parse_args().environment)
with tempfile.TemporaryDirectory() as folder, ServingDaemon(folder, "--no-microphone") as daemon:
    results = [passes(python, script, case, daemon) for script, cases in CASES.items() for case in cases]
sys.exit(not all(results))
