"""Has LiveKit's OpenAI class transcribe the 16 kHz samples on standard input: with_livekit.py CASE HOST:PORT"""

import asyncio
import sys

from livekit import rtc
from livekit.agents import stt
from livekit.agents.utils import http_context
from livekit.plugins import openai

RATE, BLOCK_BYTES = 16_000, 640
OPTIONS = {
    "file": {},
    "realtime": {"use_realtime": True},
    "own_vad": {"model": "gpt-live-transcribe"},
    "semantic_vad": {"use_realtime": True, "turn_detection": {"type": "semantic_vad"}},
}


def frame(data):
    return rtc.AudioFrame(data, RATE, 1, len(data) // 2)


async def show(stream):
    async for event in stream:
        if event.type == stt.SpeechEventType.FINAL_TRANSCRIPT:
            print(event.alternatives[0].text)


async def main(case, address, audio):
    async with http_context.open(), openai.STT(base_url=f"http://{address}/v1", api_key="any", **OPTIONS[case]) as own:
        if case == "file":
            print((await own.recognize(frame(audio))).alternatives[0].text)
            return
        async with own.stream() as stream:
            showing = asyncio.create_task(show(stream))
            for at in range(0, len(audio), BLOCK_BYTES):
                stream.push_frame(frame(audio[at : at + BLOCK_BYTES]))
                await asyncio.sleep(BLOCK_BYTES / 2 / RATE)
        await showing


asyncio.run(main(*sys.argv[1:], sys.stdin.buffer.read()))
