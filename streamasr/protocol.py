"""The messages between a daemon and its clients. docs/protocol.md specifies them."""

import time
import uuid
from collections import Counter
from typing import Annotated, Any, Literal, get_args

import msgpack
import msgspec
from msgspec import Meta, Struct

from streamasr.errors import StreamasrError

Seconds = float
Reason = Literal["endpoint", "flush", "max_length", "speaker_change", "no_speech", "rejected", "cancelled"]
State = Literal["loading", "listening", "paused", "asleep", "no_signal", "no_device", "stopped"]
LOCAL_STREAM = "mic"
LEASE = "lease "
"""A lease lasts while someone subscribes to this and its name."""
MAX_LIST = 1 << 16


class Word(Struct, frozen=True):
    word: str
    start: Seconds
    end: Seconds
    confidence: float
    written: str = ""


class Alternative(Struct, frozen=True):
    text: str
    score: float


class Event(Struct, frozen=True, kw_only=True, tag_field="type", tag=str.lower):
    """What every event carries. A `Sequencer` fills these in."""

    v: int = 1
    run: str = ""
    stream: str = LOCAL_STREAM
    seq: int = 0
    time: float = 0.0

    @property
    def topic(self) -> str:
        return str(self.__struct_config__.tag)


class Partial(Event, frozen=True):
    utterance: int
    words: list[Word]
    stable: int
    text: str
    start: Seconds
    end: Seconds
    joined: list[str] = []


class Final(Event, frozen=True):
    utterance: int
    reason: str
    start: Seconds
    end: Seconds
    text: str = ""
    words: list[Word] = []
    confidence: float = 0.0
    alternatives: list[Alternative] = []
    continues: bool = False
    joined: list[str] = []
    rule: str = ""
    tags: list[str] = []
    certain: bool | None = None
    language: str = ""
    speaker: str = ""
    values: list[int | float | str] = []


class Keyword(Event, frozen=True):
    phrase: str
    confidence: float
    start: Seconds
    end: Seconds


class Speech(Event, frozen=True):
    utterance: int
    active: bool
    start: Seconds
    end: Seconds | None = None


class Turn(Event, frozen=True):
    active: bool
    text: str
    start: Seconds
    end: Seconds | None = None


class Gap(Event, frozen=True):
    start: Seconds
    end: Seconds
    reason: str


class Status(Event, frozen=True):
    state: str
    lag_ms: float
    level_db: float
    beam: float
    max_active: int
    origin: float
    device: str = ""
    finals: int = 0


EVENTS = {str(kind.__struct_config__.tag): kind for kind in Event.__subclasses__()}
Action = Literal["status", "pause", "resume", "toggle", "flush", "cancel", "forget", "reload", "stop", "hold"]
ACTIONS = get_args(Action)


class Request(Struct, frozen=True):
    """A message to the control socket. `history` reads `run`, `stream` and `since`; `sleep`, `until`;
    and `reload`, `settings`. What a command changes under a `lease` ends with that."""

    cmd: Action | Literal["history", "sleep"]
    run: str | None = None
    stream: str = LOCAL_STREAM
    since: int = 0
    until: str = ""
    settings: dict[str, Any] = {}
    lease: Annotated[str, Meta(max_length=100)] = ""


class Open(Struct, frozen=True, kw_only=True, tag_field="cmd", tag=str.lower, forbid_unknown_fields=True):
    """Opens a client's own stream. `hotwords` and `grammar` hold what their files would. An `endpoint` of 0, or no
    `language`, is the daemon's. On the daemon's `microphone`, the client sends no audio."""

    name: Annotated[str, Meta(min_length=1, max_length=100)] = "remote"
    rate: Annotated[int, Meta(ge=8000, le=192_000)] = 16_000
    hotwords: Annotated[str, Meta(max_length=MAX_LIST)] = ""
    grammar: Annotated[str, Meta(max_length=MAX_LIST)] = ""
    endpoint: int = 0
    language: Annotated[str, Meta(max_length=20)] = ""
    nbest: int = 0
    partials: bool = True
    written: bool = True
    publish: bool = False
    microphone: bool = False


class Audio(Struct, frozen=True, tag_field="cmd", tag=str.lower):
    pcm: bytes


class Flush(Struct, frozen=True, tag_field="cmd", tag=str.lower):
    pass


class Close(Struct, frozen=True, tag_field="cmd", tag=str.lower):
    pass


class Progress(Event, frozen=True):
    """To a stream's own client: how many seconds of its audio have been `heard`, or -1 until it is open.
    The first after that lists the model's `languages`, and the last says that it is `closed`."""

    heard: Seconds
    closed: bool = False
    error: str = ""
    languages: list[str] = []


class History(Struct, frozen=True):
    run: str
    finals: list[Final]
    truncated: bool


class Sequencer:
    """Numbers the events of one run."""

    def __init__(self) -> None:
        self.run = uuid.uuid4().hex
        self._counts: Counter[tuple[str, str]] = Counter()

    def stamp[E: Event](self, event: E) -> E:
        key = event.stream, event.topic
        self._counts[key] += 1
        finals = {"finals": self.count(event.stream, "final")} if isinstance(event, Status) else {}
        return msgspec.structs.replace(event, run=self.run, seq=self._counts[key], time=time.time(), **finals)

    def count(self, stream: str, topic: str) -> int:
        return self._counts[stream, topic]


def pack(message: Any) -> bytes:
    return msgpack.packb(msgspec.to_builtins(message, builtin_types=[bytes]))


def unpack_event(frames: list[bytes]) -> Event | None:
    """Return the event in a published message, or None for a topic that this version does not know."""
    kind = Progress if frames[0] == b"progress" else EVENTS.get(frames[0].decode())
    return msgspec.convert(msgpack.unpackb(frames[1]), kind) if kind else None


def unpack_command(frames: list[bytes], kind: Any, noun: str) -> Any:
    """Return what a client sent, as that `kind`. An error calls it a `noun`."""
    try:
        (frame,) = frames
        return msgspec.convert(msgpack.unpackb(frame), kind, builtin_types=[bytes])
    except (ValueError, TypeError, msgspec.ValidationError) as error:
        raise StreamasrError(f"a {noun} is one msgpack map with a known 'cmd': {error}") from error
