"""Captures an input device through PortAudio."""

import ctypes
import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from streamasr.audio.files import SAMPLE
from streamasr.audio.ring import Lost, Ring
from streamasr.errors import StreamasrError
from streamasr.system import macos
from streamasr.units import Floats

BLOCK_SECONDS = 0.02
BUFFER_SECONDS = 0.5
"""PortAudio's own buffer, which must outlast any wait for the interpreter's lock."""
ALSA_PERIODS = round(BUFFER_SECONDS / BLOCK_SECONDS) + 1
"""ALSA delivers a period at a time. PortAudio's usual four to a buffer would hold audio back for up to 140 ms."""
STALL_SECONDS = 3.0
MAX_CHANNELS = 8
"""Sound servers claim dozens of channels and copy one microphone into them, so more than this means two."""
CARD_NUMBER = re.compile(r" \(hw:\d+,\d+\)$")
TRY_THE_SAMPLE = f"To try streamasr without one, play the bundled sample: listen --input {SAMPLE}"


class Device(NamedTuple):
    number: int
    name: str
    rate: int
    channels: int
    default: bool
    host_api: str = ""


def portaudio() -> ModuleType:
    try:
        import sounddevice
    except OSError as error:
        raise StreamasrError(f"{error}: install it (libportaudio2 on Debian and Ubuntu)") from error
    except Exception as error:  # Importing starts PortAudio, and the class of its errors is lost with the module.
        raise StreamasrError(f"PortAudio cannot start: {error}") from error
    return sounddevice


@contextmanager
def muted_stderr() -> Iterator[None]:
    """ALSA and PortAudio write to descriptor 2 themselves. Other threads are muted too, so be brief."""
    with Path(os.devnull).open("wb") as nowhere, os.fdopen(os.dup(2), "wb") as original:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original.fileno(), 2)


def input_devices() -> list[Device]:
    library = portaudio()
    default, apis = library.default.device[0], [api["name"] for api in library.query_hostapis()]
    return [
        Device(
            number, found["name"], round(found["default_samplerate"]), count, number == default, apis[found["hostapi"]]
        )
        for number, found in enumerate(library.query_devices())
        if (count := found["max_input_channels"])
    ]


def in_one_host_api(matches: list[Device], devices: list[Device]) -> list[Device]:
    """Windows lists a microphone once for each host API, under names that may differ. Prefer the default's."""
    if len({device.host_api for device in matches}) < len(matches):
        return matches
    usual = {device.host_api for device in devices if device.default}
    return sorted(matches, key=lambda device: device.host_api not in usual)[:1]


def choose_device(name: str, devices: list[Device]) -> Device:
    """Return the one input that `name` is the name or number of, or else part of the name of."""
    if not devices:
        raise StreamasrError(f"no microphone was found. {TRY_THE_SAMPLE}")
    matches = [device for device in devices if device.default]
    if name:
        exact = [device for device in devices if name.casefold() in (device.name.casefold(), str(device.number))]
        matches = exact or [device for device in devices if name.casefold() in device.name.casefold()]
        matches = in_one_host_api(matches, devices)
    if len(matches) != 1:
        several = len({device.host_api for device in devices}) > 1
        listing = "".join(f"\n  {each.number}: {each.name}" + f" [{each.host_api}]" * several for each in devices)
        problem = "several inputs match" if matches else "no input matches"
        raise StreamasrError(f"{problem} '{name or 'the default device'}'. The inputs are:{listing}")
    return matches[0]


class Microphone:
    can_wait = ended = False

    def __init__(self, name: str = "") -> None:
        self._device = choose_device(name, input_devices())
        self.name = self._device.name
        self.origin = self._heard_at = time.time()
        self._stream: Any = None
        self._suspect = False
        self._flowing = threading.Event()

    @property
    def stalled(self) -> bool:
        self._suspect |= not self._stream.active or time.time() - self._heard_at > STALL_SECONDS
        return self._suspect

    def open(self) -> Ring:
        if sys.platform == "darwin":
            macos.check_microphone()
        library, again = portaudio(), self._suspect
        try:
            if again:
                self._device = self._found_again()
            self._suspect = True
            rate, channels = self._device.rate, self._device.channels
            channels = channels if channels <= MAX_CHANNELS else 2
            self._ring = Ring(rate, channels, 0.0)
            self._flowing.clear()
            block = round(rate * BLOCK_SECONDS)
            alsa = self._device.host_api == "ALSA"
            if alsa:
                ctypes.CDLL(library._libname).PaAlsa_SetNumPeriods(ALSA_PERIODS)
            with muted_stderr() if alsa and again else nullcontext():
                self._stream = library.InputStream(
                    rate, block, self._device.number, channels, "float32", BUFFER_SECONDS, callback=self._capture
                )
            self._stream.start()
        except library.PortAudioError as error:
            self.close()
            raise StreamasrError(f"cannot open the microphone '{self.name}': {error}. {TRY_THE_SAMPLE}") from error
        if not self._flowing.wait(STALL_SECONDS):
            self.close()
            raise StreamasrError(f"the microphone '{self.name}' delivers no audio")
        self._suspect = False
        return self._ring

    def close(self) -> None:
        if self._stream:
            self._stream.close()
            self._stream = None
            self._ring.close()

    def _found_again(self) -> Device:
        """PortAudio lists devices only as it starts, and one that was unplugged returns under another number."""
        library = portaudio()
        if library._initialized:  # After a start that failed, terminating is an error.
            library._terminate()
        library._initialize()
        name = CARD_NUMBER.sub("", self.name)
        devices = [found for found in input_devices() if found.host_api == self._device.host_api]
        same = [found for found in devices if CARD_NUMBER.sub("", found.name) == name]
        return choose_device(self.name if len(same) > 1 else name, same)

    def _capture(self, block: Floats, frames: int, _: Any, flags: Any) -> None:
        """Runs on PortAudio's thread, and must not wait."""
        now = time.time()
        began = now - frames / self._ring.rate
        if not self._flowing.is_set():
            self._ring.start = began - self.origin
            self._flowing.set()
        elif now - self._heard_at > STALL_SECONDS:
            return  # After a sleep there is no telling when this block was heard. Reopening sets the clock right.
        elif flags.input_overflow:
            self._ring.mark(Lost(max(0.0, began - self._heard_at), "overflow"))
        self._ring.write(block)
        self._heard_at = now
