"""Real faults: a device that goes, processes that are killed, and a crowd of subscribers."""

import os
import random
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from unittest.mock import patch

import zmq
from huggingface_hub.constants import HF_HOME

from streamasr.audio.files import SAMPLE
from streamasr.protocol import Gap
from tests.support import RunningDaemon, SoundServer, of, until
from tools.benchmark.files import STREAMASR
from tools.benchmark.latency import delays, summary
from tools.benchmark.live import EVERYTHING, timed_recording
from tools.benchmark.session import play


def devices(_):
    """Seconds from the device's return to the gap that says that audio flows again."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, SoundServer.environment(Path(folder)), XDG_RUNTIME_DIR=folder))
        stack.callback((sound := SoundServer(Path(folder))).kill)
        stack.callback((daemon := RunningDaemon().reaches("listening")).process.kill)
        faults = {
            "server killed": (sound.kill, 2, sound.start),
            "source removed": (sound.unplug, 5, sound.plug),
            "daemon stopped": (
                lambda: daemon.process.send_signal(signal.SIGSTOP),
                60,
                lambda: daemon.process.send_signal(signal.SIGCONT),
            ),
        }
        for count, (name, (harm, seconds, mend)) in enumerate(faults.items(), 1):
            harm()
            time.sleep(seconds)
            mend()
            began = time.monotonic()
            gap = until(lambda count=count: of(Gap, daemon.events)[count - 1 :])[0]
            back = time.monotonic() - began
            yield f"{name} for {seconds} s: a gap of {gap.end - gap.start:.1f} s, listening after {back:.2f} s"


def kills(_):
    """Each command is killed at later and later moments, and then run twice at once, to its end."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "clips.tsv").write_text(f"path\ttext\n{SAMPLE}\tone\n{SAMPLE}\ttwo\n")
        fresh, transcribe = {"XDG_CACHE_HOME": folder, "HF_HOME": HF_HOME}, ["transcribe", SAMPLE]
        cases = {
            "conversion": (transcribe, fresh, (1, 3, 8)),
            "download": (
                transcribe,
                fresh | {"HF_HOME": f"{folder}/hub", "HF_HUB_CACHE": f"{folder}/hub"},
                (1, 1.5, 2, 3),
            ),
            "training": (["train", "clips.tsv", "--kind=gmm", "--out=model", "--overwrite"], fresh, (0.5, 1, 1.5, 2)),
        }
        for name, (arguments, variables, moments) in cases.items():
            options = {
                "cwd": folder,
                "env": os.environ | variables,
                "stdout": subprocess.DEVNULL,
                "stderr": subprocess.DEVNULL,
            }
            for seconds in moments:
                with suppress(subprocess.TimeoutExpired):
                    subprocess.run([*STREAMASR, *arguments], timeout=seconds, **options)
            pair = [subprocess.Popen([*STREAMASR, *arguments], **options) for _ in range(2)]
            yield f"after {len(moments)} kills during {name}, two runs at once exit with {[one.wait() for one in pair]}"
            subprocess.run(["rm", "-rf", *Path(folder).glob("streamasr/parakeet*")], check=True)


def milling(pub, over):
    """Keep 200 subscribers: half never read, and each tenth of a second one is cut off and another joins."""
    rng = random.Random(0)
    with zmq.Context() as context:

        def subscriber():
            socket = context.socket(zmq.SUB)
            socket.rcvhwm, socket.linger = 10, 0
            socket.subscribe("")
            socket.connect(pub)
            return socket

        sockets = [subscriber() for _ in range(200)]
        while not over.wait(0.1):
            for socket in sockets[:100]:
                while socket.poll(0):
                    socket.recv()
            sockets[index := rng.randrange(200)].close()
            sockets[index] = subscriber()
        context.destroy()


def crowd(options):
    audio, _, reference = timed_recording(options.speech / "clean", 10)
    for name, company in ("alone", None), ("among 200", milling):
        yield f"{name}: word latency {summary(delays(play(audio, EVERYTHING, company=company), reference)['word'])}"
