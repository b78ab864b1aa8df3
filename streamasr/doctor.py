"""Checks each thing that recognition and dictation depend on. A check returns what it found, or says what to mend."""

import time
from collections.abc import Callable
from functools import cached_property

import numpy as np

from streamasr.audio.files import SAMPLE, read_audio
from streamasr.audio.microphone import Microphone, portaudio
from streamasr.client import Client
from streamasr.dictation.desktops import choose_desktop
from streamasr.errors import StreamasrError
from streamasr.recognition.recognizer import Recognizer
from streamasr.settings import Settings
from streamasr.units import RATE, Floats

RECORDING_SECONDS = 3
QUIET_DB, CLIPPED_SHARE = -55, 0.001
LIVE_SHARE = 0.2
"""Partials cost about four times what finals do, so finals must take well under a quarter of real time."""


class Doctor:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def checks(self) -> dict[str, Callable[[], str]]:
        names = "portaudio", "device", "level", "clipping", "model", "speed", "daemon", "typing"
        return {name: getattr(self, name) for name in names}

    @cached_property
    def _recording(self) -> Floats:
        microphone = Microphone(self._settings.device)
        ring = microphone.open()
        time.sleep(RECORDING_SECONDS)
        microphone.close()
        return np.concatenate([block for block in ring if isinstance(block, np.ndarray)])

    @cached_property
    def _recognizer(self) -> Recognizer:
        return Recognizer(self._settings)

    def portaudio(self) -> str:
        return portaudio().get_portaudio_version()[1]

    def device(self) -> str:
        return f"{Microphone(self._settings.device).name}; now speak for {RECORDING_SECONDS} seconds"

    def level(self) -> str:
        peak = float(abs(self._recording - self._recording.mean()).max())
        if not peak:
            raise StreamasrError("there is no signal: unmute the microphone, or let this program use it")
        if (decibels := 20 * np.log10(peak)) < QUIET_DB:
            raise StreamasrError(f"the peak is only {decibels:.0f} dB: raise the input volume, or move closer")
        return f"peak {decibels:.0f} dB"

    def clipping(self) -> str:
        if (share := (abs(self._recording) > 0.99).mean()) > CLIPPED_SHARE:
            raise StreamasrError(f"{share:.1%} of samples are clipped: lower the input volume")
        return "none"

    def model(self) -> str:
        return f"{self._settings.model} hears the sample as: {self._hear_sample()}"

    def _hear_sample(self) -> str:
        return " ".join(final.text for final in self._recognizer.transcribe(SAMPLE))

    def speed(self) -> str:
        began = time.monotonic()
        self._hear_sample()
        share = (time.monotonic() - began) / (read_audio(SAMPLE).size / RATE)
        if share > LIVE_SHARE:
            raise StreamasrError(
                f"{share:.2f} of real time, so partials will thin out: raise --threads, or free a core"
            )
        return f"{share:.2f} of real time"

    def daemon(self) -> str:
        """Only the commands that are its clients need one."""
        client = Client(self._settings.pub, self._settings.control, key=self._settings.key)
        try:
            return client.command("status")["state"]
        except StreamasrError as error:
            if not str(error).startswith("no daemon answers"):
                raise
        return f"none answers at {client.control}; `listen` and `dictate` need none, and `serve` starts one"

    def typing(self) -> str:
        return choose_desktop().describe()
