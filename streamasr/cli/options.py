"""Settings as flags: which commands take which, and the headings under which `--help` lists them."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import get_args

from streamasr.settings import FIELDS

MODEL = "model", "language", "threads"
WORDS = "hotwords", "own_words", "grammar", "lm", "lm_weight", "dictionary", "reject", "lattices"
TEXT = "punctuation", "capitals", "numbers", "drop_fillers"
BEAMS = "beam", "adaptive_beam", "word_end_beam", "word_start_beam", "silence_beam", "opening_beam", "opening_frames"
SEARCH = *BEAMS, "max_active", "min_active", "histogram", "search", "rescore_lm", "nbest"
RECOGNITION = *MODEL, *WORDS, *TEXT, *SEARCH, "endpoint"
LISTENING = "device", "input", "preset", "keywords", "wake", "awake", "latency_budget"
LIVE = *RECOGNITION, *LISTENING, "early_punctuation"
DICTATION = "live", "hotkey", "push_to_talk", "paste", "cues"
SOCKETS = "pub", "control", "key"
SERVING = "streams", "wyoming", "zeroconf", "websocket", "vosk_rate", "max_streams", "secure", "origins", "microphone"
HEADINGS = {
    "dictation": DICTATION,
    "listening": (*LISTENING, "endpoint", "paused"),
    "the model": MODEL,
    "your own words": WORDS,
    "written text": (*TEXT, "early_punctuation", "speakers"),
    "serving others": SERVING,
    "the daemon": (*SOCKETS, "history"),
    "the search": SEARCH,
}
FIELD = {field.name: field for field in FIELDS}


def add_settings(parser: ArgumentParser, names: Collection[str], main: Sequence[str]) -> None:
    """The `main` ones come first, with the command's own options. So does any that has no heading."""
    groups = {heading: parser.add_argument_group(heading) for heading in HEADINGS}
    headings = {name: heading for heading, listed in HEADINGS.items() for name in listed if name not in main}
    for name in dict.fromkeys([*main, *names]):
        group, field = groups[headings[name]] if name in headings else parser, FIELD[name]
        kind, about = get_args(field.type)
        flag = f"--{name.replace('_', '-')}"
        text = about.description + (f" (default: {field.default})" if field.default else "")
        if kind is bool:
            group.add_argument(flag, action=BooleanOptionalAction, default=SUPPRESS, help=text)
        else:
            group.add_argument(flag, metavar=about.title, default=SUPPRESS, help=text)
    parser.add_argument("--config", type=Path, metavar="FILE", help="a TOML file of settings")
