"""Recognises a whole recording, block by block, with the speaker labels that its setup asks for."""

from typing import Protocol

import numpy as np

from streamasr.audio.ring import Lost
from streamasr.protocol import Event, Final, Seconds
from streamasr.recognition.setup import Setup
from streamasr.recognition.stream import Options, Stream
from streamasr.speakers.channels import Channel, label_channels
from streamasr.speakers.log import VoiceLog
from streamasr.speakers.offline import label_recording
from streamasr.units import RATE, Floats


class Recording(Protocol):
    """Its methods return the finals with words that are ready. Labelled ones all wait for the end."""

    @property
    def seconds(self) -> Seconds: ...

    def feed(self, block: Floats | Lost) -> list[Final]: ...

    def finish(self) -> list[Final]: ...


def spoken(events: list[Event]) -> list[Final]:
    return [event for event in events if isinstance(event, Final) and event.words]


class Unlabelled:
    def __init__(self, setup: Setup, options: Options) -> None:
        self._stream = Stream(setup._replace(speakers="off"), options)

    @property
    def seconds(self) -> Seconds:
        return self._stream.seconds

    def feed(self, block: Floats | Lost) -> list[Final]:
        return spoken(self._stream.skip(block.seconds) if isinstance(block, Lost) else self._stream.feed(block))

    def finish(self) -> list[Final]:
        return spoken(self._stream.flush())


class ByVoice(Unlabelled):
    def __init__(self, setup: Setup, options: Options) -> None:
        self._log, self._count = VoiceLog(setup.projection), setup.speaker_count
        self._finals: list[Final] = []
        super().__init__(setup, options._replace(voices=self._log))

    def feed(self, block: Floats | Lost) -> list[Final]:
        self._finals += super().feed(block)
        return []

    def finish(self) -> list[Final]:
        finals = self._finals + super().finish()
        return label_recording([(final, self._log.voices(final.words)) for final in finals], self._count)


class ByChannel:
    """Blocks are (samples, channels), and need not all have as many channels."""

    def __init__(self, setup: Setup, options: Options) -> None:
        self._setup, self._options = setup, options
        self._channels: list[tuple[Channel, Unlabelled]] = []
        self.seconds = 0.0

    def feed(self, block: Floats | Lost) -> list[Final]:
        if isinstance(block, Lost):
            self.seconds += block.seconds
            return []
        columns = np.atleast_2d(block.T)
        for number in range(len(self._channels) + 1, len(columns) + 1):
            options = self._options._replace(name=f"{self._options.name}-{number}")
            self._channels.append((Channel(number), Unlabelled(self._setup, options)))
        for (channel, own), audio in zip(self._channels, columns, strict=False):
            channel.meter(audio, round(self.seconds * RATE))
            channel.add(own.feed(Lost(self.seconds - own.seconds, "")) + own.feed(audio))
        self.seconds += len(block) / RATE
        return []

    def finish(self) -> list[Final]:
        for channel, own in self._channels:
            channel.add(own.finish())
        return label_channels([channel for channel, _ in self._channels])


def open_recording(setup: Setup, options: Options) -> Recording:
    kind = Unlabelled if setup.speakers == "off" else ByChannel if setup.speakers == "channels" else ByVoice
    return kind(setup, options._replace(live=False, reads_on=True))
