"""What the client of a realtime session sends: its events, and the session's configuration."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Raw, Struct, field

from streamasr.daemon.gateways.openai.errors import Refusal, checked
from streamasr.daemon.gateways.openai.hints import Hints
from streamasr.daemon.gateways.pcm import Format, expand_g711
from streamasr.daemon.hub import MAX_MESSAGE_BYTES

WITHOUT_DETECTION = "gpt-live-transcribe", "gpt-realtime-whisper"
"""Clients that name these models commit for themselves, and may not say so."""
G711 = {"audio/pcmu": "pcm_mulaw", "audio/pcma": "pcm_alaw"}
Milliseconds = Annotated[int, Meta(ge=0, le=30_000)]


class AudioFormat(Struct):
    type: Literal["audio/pcm", "audio/pcmu", "audio/pcma"] = "audio/pcm"
    rate: Annotated[int, Meta(ge=8000, le=192_000)] = 24_000

    def linear(self, data: bytes) -> tuple[bytes, Format]:
        return (expand_g711(data, G711[self.type]), Format(8000)) if self.type in G711 else (data, Format(self.rate))


class ServerVad(Struct, tag_field="type", tag="server_vad"):
    """With no `silence_duration_ms`, the daemon's endpoint holds."""

    prefix_padding_ms: Milliseconds | None = 300
    silence_duration_ms: Milliseconds | None = None


class SemanticVad(Struct, tag_field="type", tag="semantic_vad"):
    pass


TurnDetection = ServerVad | SemanticVad | None


class Transcription(Hints, kw_only=True):
    delay: Literal["minimal", "low", "medium", "high", "xhigh"] | None = None


class Input(Struct):
    format: AudioFormat = field(default_factory=AudioFormat)
    transcription: Transcription | None = None
    turn_detection: TurnDetection = field(default_factory=ServerVad)


class Audio(Struct):
    input: Input = field(default_factory=Input)


class Session(Struct):
    """Other fields, such as `noise_reduction`, `threshold` and `eagerness`, have no effect."""

    type: Literal["transcription"] = "transcription"
    audio: Audio = field(default_factory=Audio)
    include: list[Literal["item.input_audio_transcription.logprobs"]] | None = None

    @property
    def transcription(self) -> Transcription:
        return self.audio.input.transcription or Transcription()

    def updated(self, changes: dict[str, Any]) -> Session:
        """Only the fields that are named change."""
        fields = msgspec.to_builtins(self)
        match changes:
            case {"audio": {"input": {"transcription": {"model": str(model)}}}} if model.startswith(WITHOUT_DETECTION):
                fields["audio"]["input"]["turn_detection"] = None
        return checked(merged(fields, changes), Session, within="session")


def merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: merged(old.get(key), value) for key, value in new.items()}
    return new


def decoded[T](data: str | bytes | Raw, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(data, type=kind)
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise Refusal(f"a bad event: {error}", code="invalid_event") from error


class ClientEvent(Struct):
    """Its larger fields are decoded only when they are asked for, so that an error can name the event."""

    type: str = ""
    event_id: Annotated[str, Meta(max_length=512)] | None = None
    audio: Raw = Raw(b"null")
    session: Raw = Raw(b"null")

    def samples(self) -> bytes:
        try:
            return decoded(self.audio, bytes)
        except Refusal as error:
            raise Refusal("'audio' must be a string of base64", "audio", "invalid_value") from error

    def changes(self) -> dict[str, Any]:
        if len(self.session) > MAX_MESSAGE_BYTES:
            raise Refusal(f"the session is over the limit of {MAX_MESSAGE_BYTES >> 20} MB", "session")
        return decoded(self.session, dict[str, Any])
