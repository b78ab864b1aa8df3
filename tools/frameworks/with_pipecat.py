"""Has Pipecat's OpenAI classes transcribe the 16 kHz samples on standard input: with_pipecat.py CASE HOST:PORT"""

import asyncio
import sys

from loguru import logger
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames.frames import ErrorFrame, InputAudioRawFrame, TranscriptionFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.processors.audio.vad_processor import VADProcessor
from pipecat.services.openai.stt import OpenAIRealtimeSTTService, OpenAISTTService
from pipecat.tests.utils import SleepFrame, run_test

RATE, BLOCK_BYTES = 16_000, 640


def processors(case, address):
    """By default, Pipecat's own detector says where speech ends."""
    if case == "file":
        service = OpenAISTTService(base_url=f"http://{address}/v1", api_key="any")
    else:
        options = {} if case == "realtime" else {"turn_detection": {"type": case}}
        service = OpenAIRealtimeSTTService(base_url=f"ws://{address}/v1/realtime", api_key="any", **options)
    return [service] if case.endswith("vad") else [VADProcessor(vad_analyzer=SileroVADAnalyzer()), service]


async def main(case, address, audio):
    frames = []
    for at in range(0, len(audio), BLOCK_BYTES):
        frames += InputAudioRawFrame(audio[at : at + BLOCK_BYTES], RATE, 1), SleepFrame(BLOCK_BYTES / 2 / RATE)
    down, up = await run_test(Pipeline(processors(case, address)), frames_to_send=frames, start_timeout=30)
    for frame in [*down, *up]:
        if isinstance(frame, TranscriptionFrame):
            print(frame.text)
        elif isinstance(frame, ErrorFrame):
            sys.exit(frame.error)


logger.remove()
logger.add(sys.stderr, level="WARNING")
asyncio.run(main(*sys.argv[1:], sys.stdin.buffer.read()))
