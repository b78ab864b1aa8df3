"""The `streamasr` command. A subcommand's module is imported only to run it, so that `ctl` starts at once."""

import os
import sys
from argparse import SUPPRESS, Action, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import get_args

from streamasr.errors import StreamasrError
from streamasr.kinds import KINDS
from streamasr.protocol import ACTIONS, EVENTS
from streamasr.settings import FIELDS, Settings, load_settings

MODEL = "model", "language", "threads"
WORDS = "hotwords", "grammar", "lm", "lm_weight", "dictionary", "reject", "lattices"
TEXT = "punctuation", "capitals", "numbers", "drop_fillers"
BEAMS = "beam", "adaptive_beam", "word_end_beam", "word_start_beam", "silence_beam", "opening_beam", "opening_frames"
SEARCH = *BEAMS, "max_active", "min_active", "histogram", "search", "rescore_lm", "nbest"
RECOGNITION = *MODEL, *WORDS, *TEXT, *SEARCH, "endpoint"
LIVE = *RECOGNITION, "preset", "keywords", "wake", "awake", "early_punctuation", "latency_budget", "device", "input"
EXTRAS = {"sklearn": "train", "matplotlib": "train"} | dict.fromkeys(
    ["aiohttp", "prometheus_client", "wyoming"], "serve"
)
SOCKETS = "pub", "control", "key"
SERVING = "streams", "wyoming", "websocket", "vosk_rate", "max_streams", "secure", "origins", "microphone"


class PrintVersion(Action):
    def __call__(self, parser: ArgumentParser, *_: object) -> None:
        from importlib.metadata import version  # Importing it would slow every other command.

        print(f"streamasr {version('streamasr')}")
        parser.exit()


def add_settings(parser: ArgumentParser, names: tuple[str, ...]) -> None:
    group = parser.add_argument_group("settings")
    group.add_argument("--config", type=Path, metavar="FILE", help="a TOML file of settings")
    for field in FIELDS:
        if field.name in names:
            kind, about = get_args(field.type)
            flag = f"--{field.name.replace('_', '-')}"
            text = about.description + (f" (default: {field.default})" if field.default else "")
            if kind is bool:
                group.add_argument(flag, action=BooleanOptionalAction, default=SUPPRESS, help=text)
            else:
                group.add_argument(flag, metavar=about.title, default=SUPPRESS, help=text)


def track_number(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError("audio tracks are numbered from 1")
    return int(text)


def add_training(*parsers: ArgumentParser) -> None:
    for parser in parsers:
        parser.add_argument("--out", type=Path, required=True, metavar="PATH", help="the model file to write")
        parser.add_argument("--kind", choices=KINDS, help="(default: the best, by cross-validation)")
        variants = "; ".join(f"{kind}: {', '.join(names)}" for kind, names in KINDS.items() if names)
        parser.add_argument("--variant", default="", help=f"the first of each is the default. {variants}")
        parser.add_argument("--features", choices=["mfcc", "lpcc"], default="mfcc")
        parser.add_argument("--lexicon", type=Path, metavar="FILE", help="a pronouncing dictionary: train triphones")
        parser.add_argument("--bound", type=float, default=0.5, metavar="STEPS", help="for interval: the noise bound")


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="streamasr", description="Real-time speech recognition on a plain CPU.")
    parser.add_argument("--version", action=PrintVersion, nargs=0, help="print the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *settings: str) -> ArgumentParser:
        subparser = commands.add_parser(name, help=summary, description=summary)
        add_settings(subparser, settings)
        return subparser

    listen = command("listen", "show what the microphone hears, with no daemon", *LIVE, "key")
    listen.add_argument("--remote", metavar="ENDPOINT", help="have the daemon with these --streams do the work")
    listen.add_argument("--publish", metavar="NAME", help="with --remote, let its subscribers see this stream")
    serve = command("serve", "run the daemon in the foreground", *LIVE, "pub", "control", *SERVING, "history", "paused")
    subscribe = command("subscribe", "print a daemon's events", *SOCKETS)
    subscribe.add_argument("topics", nargs="*", metavar="TOPIC", help=f"any of {', '.join(EVENTS)} (default: all)")
    subscribe.add_argument("--json", action="store_true", help="print each event as a line of JSON")
    subscribe.add_argument("--replay", action="store_true", help="begin with the finals in history")
    ctl = command("ctl", "control a daemon", *SOCKETS)
    ctl.add_argument("action", choices=ACTIONS)
    ctl.add_argument("--json", action="store_true", help="print the answer as JSON")
    transcribe = command("transcribe", "recognise files at full speed", *RECOGNITION)
    transcribe.add_argument("files", nargs="+", metavar="FILE", help="audio or video, or - for 16 kHz mono s16le")
    transcribe.add_argument("--format", choices=["text", "json", "srt", "vtt"], help="(default: by --out, or text)")
    transcribe.add_argument("--out", metavar="PATH", help="a .txt, .json, .srt or .vtt file, or a folder for one each")
    evaluate = command("eval", "measure the word error rate on a manifest", *RECOGNITION)
    evaluate.add_argument("manifest", type=Path, help="a table with the columns 'path' and 'text'")
    evaluate.add_argument("--verbatim", action="store_true", help="compare lower-cased words, with no normaliser")
    evaluate.add_argument("--against", metavar="MODEL", help="compare with this model, word by word")
    evaluate.add_argument("--confusions", action="store_true", help="print which words were taken for which")
    evaluate.add_argument("--plots", type=Path, metavar="FOLDER", help="draw the confusions and the speakers there")
    train = command("train", "fit a model to recordings")
    train.add_argument("manifest", type=Path, help="a table with the columns 'path' and 'text'")
    train.add_argument("--alignments", type=Path, metavar="FILE", help="learn the phones in this table of times")
    enroll = command("enroll", "record examples of your commands, and fit a model to them", "device", "input")
    enroll.add_argument("phrases", nargs="+", metavar="PHRASE", help="a command, or a .txt, .csv or .tsv file of them")
    enroll.add_argument("--examples", type=int, choices=range(1, 51), metavar="N", default=5, help="for each phrase")
    enroll.add_argument("--keep", type=Path, metavar="FOLDER", help="save the recordings and a manifest there")
    add_training(train, enroll)
    align = command("align", "find the times of a known transcript's words and phones", *MODEL, "dictionary")
    align.add_argument("file", type=Path, help="audio or video")
    align.add_argument("transcript", help="a text file, or the words themselves")
    align.add_argument("--format", choices=["tsv", "json", "textgrid"], default="tsv")
    align.add_argument("--phones", action="store_true", help="list phones instead of words; needs a model of phones")
    lm = command("lm", "build an n-gram model from text")
    lm.add_argument("texts", nargs="+", type=Path, metavar="TEXT", help="plain text, with no sentence across lines")
    lm.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="an ARPA file, compressed if it ends in .gz"
    )
    lm.add_argument("--order", type=int, choices=range(1, 6), default=3)
    dictation = "live", "hotkey", "push_to_talk", "paste", "cues", "paused"
    dictate = command("dictate", "type what is said into the focused window", *LIVE, *SOCKETS, *dictation)
    dictate.add_argument(
        "--no-own-daemon", dest="own_daemon", action="store_false", help="wait for a daemon, instead of starting one"
    )
    bar = command("bar", "print the daemon's state whenever it changes, for a status bar", *SOCKETS)
    bar.add_argument("--json", action="store_true", help="in waybar's format")
    service = command("service", "start the daemon at login")
    service.add_argument("action", choices=["install", "uninstall"])
    service.add_argument("--dictate", action="store_true", help="start dictation with the graphical session too")
    command("doctor", "check the microphone, model, daemon and typing", *MODEL, *SOCKETS, "device")
    keys = command("keys", "make and list the keys of clients on other machines")
    keys.add_argument("names", nargs="*", metavar="NAME", help="write NAME.key here, and admit whoever has it")
    keys.add_argument("--revoke", action="store_true", help="admit them no longer")
    command("devices", "list the microphones")
    for writer in transcribe, evaluate, train, enroll, lm, service:
        writer.add_argument("--overwrite", action="store_true", help="replace outputs that exist, but never an input")
    for reader in transcribe, evaluate, train, enroll, align, listen, serve, dictate:
        reader.add_argument(
            "--track",
            type=track_number,
            default=SUPPRESS,
            metavar="N",
            help="the audio track, from 1 (default: the file's)",
        )
    return parser


def parse(argv: list[str] | None) -> Namespace:
    """`settings()` on the result reads the settings file anew, under the flags."""
    arguments = build_parser().parse_args(argv)
    flags = {name: value for name, value in vars(arguments).items() if name in Settings.__struct_fields__}
    arguments.flags = flags
    arguments.settings = partial(load_settings, arguments.config, **flags)
    return arguments


def main(argv: list[str] | None = None) -> int:
    arguments = parse(argv)
    if arguments.command not in ("train", "enroll"):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads would spin after each small product.
    try:
        return import_module(f"streamasr.cli.{arguments.command}").run(arguments) or 0
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (StreamasrError, OSError) as error:
        print(f"streamasr: {error}", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        if (extra := EXTRAS.get((error.name or "").partition(".")[0])) is None:
            raise
        print(f"streamasr: this needs {error.name}: pip install 'streamasr[{extra}]'", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
