"""The example of docs/agents.md, with a voice that never finishes."""

import subprocess
import sys
from pathlib import Path

import psutil

from tests.support import quiet, speech, until

AGENT = Path(__file__).parents[2] / "tools/agent.py"
VOICE = sys.executable, "-c", "import time; print('voice:', input(), flush=True); time.sleep(60)"


def test_it_answers_a_whole_turn_and_stops_when_it_is_spoken_over(serve):
    daemon = serve("--input", "-").reaches("listening")
    with subprocess.Popen([sys.executable, AGENT, *VOICE], stdout=subprocess.PIPE, text=True) as agent:
        try:
            assert agent.stdout.readline() == "(listening)\n"
            daemon.hears(speech("thinking", "paris"), quiet(2))
            reply = "You said: I think we should send it to the office in Paris.\n"
            assert [agent.stdout.readline() for _ in range(2)] == [reply, f"voice: {reply}"]
            (voice,) = psutil.Process(agent.pid).children()
            daemon.hears(speech("thinking"))
            assert agent.stdout.readline() == "(interrupted)\n"
            until(lambda: not voice.is_running())
        finally:
            for process in [*psutil.Process(agent.pid).children(), agent]:
                process.kill()
