"""Every setting, once: its type, range, default and description. Flags and TOML keys both come from here."""

import difflib
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
import platformdirs
from msgspec import Meta, Struct

from streamasr.errors import StreamasrError
from streamasr.paths import user_path
from streamasr.textfiles import read_text

FILES = "hotwords", "grammar", "keywords", "lm", "rescore_lm", "dictionary", "lattices", "key"
"""In a settings file, these paths start from its folder."""
NEED_RESTART = (
    *("model", "threads", "device", "input", "track", "microphone", "history", "speakers"),
    *("pub", "control", "streams", "wyoming", "zeroconf", "websocket", "secure", "origins"),
)
MOST_SPEAKERS = 32
SPEAKERS = "off", "auto", "channels", *map(str, range(1, MOST_SPEAKERS + 1))
Preset = Literal["battery", "balanced", "fastest"]
Search = Literal["viterbi", "stack", "forward-backward", "exact", "word-dependent", "lattice"]


def about(metavar: str, description: str, **limits: Any) -> Meta:
    return Meta(title=metavar, description=description, **limits)


class Settings(Struct, frozen=True, kw_only=True):
    model: Annotated[str, about("MODEL", "parakeet, sphinx, a hub id, or a model's path", min_length=1)] = "parakeet"
    language: Annotated[str, about("CODE", "auto, or the language spoken, such as de", min_length=2)] = "auto"
    threads: Annotated[int, about("N", "threads for the acoustic model", ge=1, le=256)] = 2
    preset: Annotated[Preset, about("|".join(get_args(Preset)), "how much CPU buys early words")] = "balanced"
    endpoint: Annotated[int, about("MS", "the silence that ends an utterance", ge=100, le=30_000)] = 500
    latency_budget: Annotated[int, about("MS", "how far processing may trail the audio", ge=10, le=60_000)] = 300
    beam: Annotated[float, about("NATS", "how far behind the best a path may fall", ge=0, le=1000)] = 0.0
    max_active: Annotated[int, about("N", "the most paths kept for each frame", ge=0, le=100_000)] = 0
    min_active: Annotated[int, about("N", "the fewest paths kept, whatever the beams", ge=0, le=100_000)] = 0
    histogram: Annotated[Literal["bins", "exact"], about("bins|exact", "how max_active is met")] = "bins"
    adaptive_beam: Annotated[bool, about("", "narrow the beam while max_active binds")] = True
    word_end_beam: Annotated[float, about("NATS", "the beam between words", ge=0, le=1000)] = 0.0
    word_start_beam: Annotated[float, about("NATS", "the beam in a word's first phone", ge=0, le=1000)] = 0.0
    silence_beam: Annotated[float, about("NATS", "the beam in pauses", ge=0, le=1000)] = 0.0
    opening_beam: Annotated[float, about("NATS", "the beam as an utterance begins", ge=0, le=1000)] = 0.0
    opening_frames: Annotated[int, about("N", "frames until the beam is the usual one", ge=1, le=3000)] = 20
    search: Annotated[Search, about("KIND", f"how finals are made: {', '.join(get_args(Search))}")] = "viterbi"
    nbest: Annotated[int, about("N", "how many sentences a final lists as alternatives", ge=0, le=100)] = 0
    hotwords: Annotated[str, about("FILE", "names and phrases to favour, one a line")] = ""
    own_words: Annotated[bool, about("", "favour the names in `streamasr words` too")] = True
    favour: Annotated[list[str], about("", "phrases to lean towards, however they are written", max_length=1000)] = []
    grammar: Annotated[str, about("FILE", "hear only these sentences: JSGF, or one a line")] = ""
    keywords: Annotated[str, about("FILE", "phrases to report as keyword events, one a line")] = ""
    wake: Annotated[str, about("PHRASE", "publish nothing until this phrase is heard")] = ""
    awake: Annotated[int, about("SECONDS", "how long the wake phrase lasts after the last words", ge=0)] = 8
    lm: Annotated[str, about("FILE", "an n-gram model in the ARPA or Sphinx format")] = ""
    lm_weight: Annotated[float, about("X", "how much the n-gram model counts", ge=0, le=20)] = 0.0
    rescore_lm: Annotated[str, about("FILE", "a richer n-gram model, for finals")] = ""
    dictionary: Annotated[str, about("FILE", "more words and their phones, for a model of phones")] = ""
    reject: Annotated[bool, about("", "with a trained model, reject speech that it was not taught")] = True
    lattices: Annotated[str, about("FOLDER", "save each utterance's lattice there, as SLF and SVG")] = ""
    speakers: Annotated[int | str, about("N|auto|channels", "label who speaks, by voice or by a file's channels")] = (
        "off"
    )
    punctuation: Annotated[bool, about("", "add commas, stops and question marks")] = True
    capitals: Annotated[bool, about("", "capitalise sentences and names")] = True
    numbers: Annotated[bool, about("", "write numbers, money, times and dates in digits")] = True
    drop_fillers: Annotated[bool, about("", "leave um, uh and stammered words out of the text")] = True
    early_punctuation: Annotated[bool, about("", "punctuate stable words in partials, and keep to it")] = False
    replacements: Annotated[dict[str, str], about("", "spoken phrases, and what to write for them")] = {}
    device: Annotated[str, about("NAME", "the microphone, by part of its name")] = ""
    input: Annotated[str, about("FILE", "play a file in real time, or - for 16 kHz mono s16le on stdin")] = ""
    track: Annotated[int, about("N", "the audio track, from 1, if not the file's default", ge=0, le=1000)] = 0
    microphone: Annotated[bool, about("", "have an input of its own, besides clients' streams")] = True
    paused: Annotated[bool, about("", "start with the microphone off")] = False
    pub: Annotated[str, about("ENDPOINT", "where events are published")] = ""
    control: Annotated[str, about("ENDPOINT", "where commands are taken")] = ""
    streams: Annotated[str, about("ENDPOINTS", "where clients may open streams of their own; or 'local'")] = ""
    wyoming: Annotated[str, about("HOST:PORT", "serve Wyoming speech-to-text there")] = ""
    zeroconf: Annotated[bool, about("", "announce the Wyoming port, so that Home Assistant finds it")] = False
    websocket: Annotated[str, about("HOST:PORT", "serve OpenAI's API, vosk's protocol, captions and metrics there")] = (
        ""
    )
    vosk_rate: Annotated[int, about("HZ", "the rate of a vosk client that names none", ge=8000, le=192_000)] = 8000
    max_streams: Annotated[int, about("N", "the most clients' streams at once", ge=1, le=1000)] = 8
    secure: Annotated[bool, about("", "ask for keys and the token on loopback addresses too")] = False
    origins: Annotated[str, about("URLS", "other sites whose pages may use the WebSocket")] = ""
    key: Annotated[str, about("FILE", "this client's key, from `streamasr keys`")] = ""
    history: Annotated[int, about("SECONDS", "how long finals are kept for late clients", ge=0, le=86_400)] = 600
    live: Annotated[bool, about("", "type stable words as they come")] = False
    hotkey: Annotated[str, about("CHORD", "a key that turns dictation on and off, such as ctrl+alt+d")] = ""
    push_to_talk: Annotated[bool, about("", "listen only while the hotkey is held")] = False
    paste: Annotated[str, about("CHORD", "paste with these keys, such as ctrl+v, instead of typing")] = ""
    cues: Annotated[bool, about("", "show a notification when listening starts or stops")] = True
    commands: Annotated[dict[str, str], about("", "spoken phrases, and the chords that they press")] = {}

    def updated(self, values: dict[str, Any], origin: str = "settings") -> Settings:
        """Return these settings with `values` in place. Errors name `origin` and the key."""
        kinds = {field.name: field.type for field in FIELDS}
        changes = {}
        for key, value in values.items():
            name = key.lower().replace("-", "_")
            if name not in kinds:
                hints = [f" (did you mean '{hint}'?)" for hint in difflib.get_close_matches(name, kinds, 1)]
                raise StreamasrError(f"{origin}: unknown setting '{key}'{''.join(hints)}")
            if name in changes:
                raise StreamasrError(f"{origin}: '{name}' is set twice")
            try:
                changes[name] = msgspec.convert(value, kinds[name], strict=False)
            except msgspec.ValidationError as error:
                raise StreamasrError(f"{origin}: bad value {value!r} for '{key}': {error}") from error
        return msgspec.structs.replace(self, **changes)

    def part[Record: tuple](self, kind: type[Record]) -> Record:
        """Return the settings that one part of the program takes: a named tuple with some of these fields."""
        return kind(*(getattr(self, name) for name in kind._fields))  # type: ignore[attr-defined]

    def __post_init__(self) -> None:
        for field in FIELDS:
            try:
                msgspec.convert(getattr(self, field.name), field.type)
            except msgspec.ValidationError as error:
                raise StreamasrError(f"bad value for '{field.name}': {error}") from error
            if isinstance(value := getattr(self, field.name), str) and "\0" in value:
                raise StreamasrError(f"bad value for '{field.name}': it holds a NUL")
        if str(self.speakers) not in SPEAKERS:
            raise StreamasrError(
                f"bad value {self.speakers!r} for 'speakers': use off, auto, channels, or 1 to {MOST_SPEAKERS}"
            )


FIELDS = msgspec.structs.fields(Settings)


def user_config() -> Path:
    return platformdirs.user_config_path("streamasr") / "config.toml"


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """Return the defaults, overridden by `config` (or else the user's own file), and then by `flags`."""
    settings, path = Settings(), config or user_config()
    if config or path.exists():
        try:
            settings = settings.updated(tomllib.loads(read_text(path)), str(path))
            files = {name: file for name in FILES if (file := getattr(settings, name))}
            settings = settings.updated({name: str(path.parent / user_path(file)) for name, file in files.items()})
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise StreamasrError(f"{path}: {error}") from error
    return settings.updated(flags, "options")
