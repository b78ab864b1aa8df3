"""What the daemon costs while nobody uses it, on a PulseAudio microphone of its own."""

import os
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import psutil

from streamasr.audio.files import SAMPLE
from tests.support import RunningDaemon, SoundServer, said, until

SILENT_SECONDS, PAUSED_SECONDS = 60, 600


def cpu_over(process, seconds):
    before = sum(process.cpu_times()[:2])
    time.sleep(seconds)
    return (sum(process.cpu_times()[:2]) - before) / seconds


def idle(options):
    """A silent microphone, ten minutes of pause, and speech that begins as the daemon resumes."""
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict(os.environ, SoundServer.environment(Path(folder)), XDG_RUNTIME_DIR=folder),
    ):
        sound, daemon = SoundServer(Path(folder)), RunningDaemon(*options.flags)
        try:
            process = psutil.Process(daemon.reaches("no_signal").process.pid)
            yield f"CPU with a silent microphone: {cpu_over(process, SILENT_SECONDS):.4f}"
            sound.play(SAMPLE)
            daemon.client.command("pause")
            yield f"CPU while paused: {cpu_over(process, PAUSED_SECONDS):.4f}"
            yield f"memory after ten minutes paused: {process.memory_info().rss / 1e6:.0f} MB"
            before = said(daemon.finals)
            daemon.client.command("resume")
            sound.play(SAMPLE)
            until(lambda: len(said(daemon.finals)) >= 2 * len(before))
            yield f"the same words after it: {said(daemon.finals) == 2 * before}"
        finally:
            daemon.process.kill()
            sound.kill()
