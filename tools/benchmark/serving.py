"""Many streams on one daemon, and each interface's own cost."""

import asyncio
import json
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from openai import OpenAI
from websockets.sync.client import connect
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient

from streamasr.audio.files import SAMPLE, read_audio
from streamasr.audio.playback import to_pcm
from streamasr.client.remote import RemoteStream
from streamasr.evaluation.scoring import word_errors
from streamasr.recognition.recognizer import Recognizer
from streamasr.units import RATE
from tests.support import ServingDaemon, encode
from tools.benchmark.files import STREAMASR
from tools.benchmark.latency import delays, summary
from tools.benchmark.live import timed_recording
from tools.benchmark.own_words import clips_of
from tools.benchmark.session import BLOCK, Session, join

LOADS = {
    "parakeet": [(1, True), (3, True), (6, True), (8, False), (14, False)],
    "sphinx": [(6, True), (20, False)],
}


def speak(endpoint, audio, partials, wait):
    with RemoteStream(endpoint, partials=partials) as stream:
        origin, events = time.monotonic() + wait, []
        for at in range(0, audio.size, 2 * BLOCK):
            time.sleep(max(0, origin + (at + 2 * BLOCK) / RATE - time.monotonic()))
            events += [(time.monotonic() - origin, event) for event in stream.feed(to_pcm(audio[at : at + 2 * BLOCK]))]
        events += [(time.monotonic() - origin, event) for event in stream.close()]
    return Session(events, 0, 0, 0)


def streams(options):
    """Each stream says the same five clips without a break, starting at its own moment."""
    audio, _, reference = timed_recording(options.speech / "clean", 5)
    for model in options.models:
        flags = "--model", model, "--no-microphone", "--max-streams", 20, *options.flags
        for count, partials in LOADS[model]:
            with (
                tempfile.TemporaryDirectory() as folder,
                ServingDaemon(folder, *flags) as daemon,
                ThreadPoolExecutor(count) as pool,
            ):
                process, waits = psutil.Process(daemon.process.pid), np.linspace(1, 6, count, endpoint=False)
                before, peak = process.memory_info().rss, 0
                jobs = [pool.submit(speak, daemon.local, audio, partials, wait) for wait in waits]
                while not all(job.done() for job in jobs):
                    peak = max(peak, process.memory_info().rss)
                    time.sleep(0.5)
                sessions = [job.result() for job in jobs]
            kind = "word" if partials else "final"
            texts = [" ".join(word.word for word in words) for words in (reference, *(one.words for one in sessions))]
            delay = summary([seconds for one in sessions for seconds in delays(one, reference)[kind]])
            wer, megabytes = word_errors(texts[:1] * count, texts[1:]).percent, (peak - before) / 1e6 / count
            yield f"{model}, {count} streams: {kind} latency {delay}, WER {wer:.1f}, {megabytes:.0f} MB each"


def over_zeromq(daemon, pcm):
    with RemoteStream(daemon.local) as stream:
        stream.feed(pcm)
        stream.close()


def over_wyoming(daemon, pcm):
    async def converse():
        async with AsyncClient.from_uri(f"tcp://{daemon.status['wyoming']}") as client:
            chunks = [AudioChunk(RATE, 2, 1, pcm[at : at + 2048]) for at in range(0, len(pcm), 2048)]
            for message in AudioStart(RATE, 2, 1), *chunks, AudioStop():
                await client.write_event(message.event())
            while (await client.read_event()).type != "transcript":
                pass

    asyncio.run(converse())


def over_websocket(daemon, pcm):
    with connect(f"ws://{daemon.web}", proxy=None) as client:
        for message in [*(pcm[at : at + 8000] for at in range(0, len(pcm), 8000)), json.dumps({"eof": 1})]:
            client.send(message)
            client.recv()


def uploaded(daemon, path):
    with OpenAI(base_url=f"http://{daemon.web}/v1", api_key="none") as client:
        client.audio.transcriptions.create(file=path, model="any")


def interfaces(options):
    """Seconds for a recording, sent as fast as it is taken. Only the command's include its start-up."""
    recordings, recognizer = [read_audio(SAMPLE), join(clips_of(options, "arctic")[:15])[0]], Recognizer()
    with tempfile.TemporaryDirectory() as folder, ServingDaemon(folder, "--no-microphone") as daemon:
        ways = {
            "library": lambda audio: list(recognizer.transcribe(audio)),
            "command": lambda _: subprocess.run(
                [*STREAMASR, "transcribe", f"{folder}/a.wav"], capture_output=True, check=True
            ),
            "upload": lambda _: uploaded(daemon, Path(folder, "a.wav")),
            **{
                way.__name__: lambda audio, way=way: way(daemon, to_pcm(audio))
                for way in (over_zeromq, over_wyoming, over_websocket)
            },
        }
        for audio in recordings:
            encode(f"{folder}/a.wav", audio)
            for name, way in ways.items():
                began = time.monotonic()
                way(audio)
                yield f"{name}, {audio.size / RATE:.0f} s of audio: {time.monotonic() - began:.2f} s"
