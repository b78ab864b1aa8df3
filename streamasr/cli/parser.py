"""The commands and their arguments."""

from argparse import SUPPRESS, Action, ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from functools import partial
from pathlib import Path
lazy from importlib.metadata import version  # Importing it would slow every other command.

from streamasr.cli.guides import GUIDES, PROGRAM
from streamasr.cli.options import DICTATION, LIVE, MODEL, RECOGNITION, SERVING, SOCKETS, add_settings
from streamasr.kinds import KINDS
from streamasr.protocol import ACTIONS, EVENTS


class PrintVersion(Action):
    def __call__(self, parser: ArgumentParser, *_: object) -> None:
        print(f"streamasr {version('streamasr')}")
        parser.exit()


def track_number(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError("audio tracks are numbered from 1")
    return int(text)


def within(allowed: range, text: str) -> int:
    if not text.isdecimal() or int(text) not in allowed:
        raise ArgumentTypeError(f"give a whole number from {allowed[0]} to {allowed[-1]}")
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
    parser = ArgumentParser("streamasr", description=PROGRAM.opening(), formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("--version", action=PrintVersion, nargs=0, help="print the version and exit")
    commands = parser.add_subparsers(title="commands", dest="command", required=True, metavar="COMMAND")
    for name, guide in GUIDES.items():
        commands.add_parser(
            name, help=guide.summary, description=guide.opening(), formatter_class=RawDescriptionHelpFormatter
        )
    settings: dict[str, tuple[str, ...]] = {}

    def command(name: str, operands: str, *names: str) -> ArgumentParser:
        """Its usage is one line. Its settings are added last, so that `--help` has its own options first."""
        subparser, settings[name] = commands.choices[name], names
        subparser.usage = f"%(prog)s [options] {operands}".strip()
        return subparser

    listen = command("listen", "", *LIVE, "speakers", "key")
    listen.add_argument("--remote", metavar="ENDPOINT", help="have the daemon with these --streams do the work")
    listen.add_argument("--publish", metavar="NAME", help="with --remote, let its subscribers see this stream")
    serve = command("serve", "", *LIVE, "speakers", "pub", "control", *SERVING, "history", "paused")
    subscribe = command("subscribe", "[TOPIC ...]", *SOCKETS)
    subscribe.add_argument("topics", nargs="*", metavar="TOPIC", help=f"any of {', '.join(EVENTS)} (default: all)")
    subscribe.add_argument("--json", action="store_true", help="print each event as a line of JSON")
    subscribe.add_argument("--replay", action="store_true", help="begin with the finals in history")
    ctl = command("ctl", "ACTION", *SOCKETS)
    ctl.add_argument("action", choices=ACTIONS, metavar="ACTION", help=SUPPRESS)
    ctl.add_argument("--json", action="store_true", help="print the answer as JSON")
    transcribe = command("transcribe", "FILE ...", *RECOGNITION, "speakers")
    transcribe.add_argument("files", nargs="+", metavar="FILE", help="audio or video, or - for 16 kHz mono s16le")
    transcribe.add_argument("--format", choices=["text", "json", "srt", "vtt"], help="(default: by --out, or text)")
    transcribe.add_argument("--out", metavar="PATH", help="a .txt, .json, .srt or .vtt file, or a folder for one each")
    transcribe.add_argument("--times", action="store_true", help="begin each paragraph of text with its time")
    for flag, allowed, default, about in (
        ("--line-length", range(16, 201), 42, "characters in a line of subtitles"),
        ("--lines", range(1, 11), 2, "lines in a cue"),
    ):
        text = f"the most {about} (default: {default})"
        transcribe.add_argument(flag, type=partial(within, allowed), default=default, metavar="N", help=text)
    evaluate = command("eval", "MANIFEST", *RECOGNITION)
    evaluate.add_argument("manifest", type=Path, metavar="MANIFEST", help="a table with the columns 'path' and 'text'")
    evaluate.add_argument("--verbatim", action="store_true", help="compare lower-cased words, with no normaliser")
    evaluate.add_argument("--against", metavar="MODEL", help="compare with this model, word by word")
    evaluate.add_argument("--confusions", action="store_true", help="print which words were taken for which")
    evaluate.add_argument("--plots", type=Path, metavar="FOLDER", help="draw the confusions and the speakers there")
    train = command("train", "MANIFEST --out PATH")
    train.add_argument("manifest", type=Path, metavar="MANIFEST", help="a table with the columns 'path' and 'text'")
    train.add_argument("--alignments", type=Path, metavar="FILE", help="learn the phones in this table of times")
    enroll = command("enroll", "PHRASE ... --out PATH", "device", "input")
    enroll.add_argument("phrases", nargs="+", metavar="PHRASE", help="a command, or a .txt, .csv or .tsv file of them")
    enroll.add_argument("--examples", type=int, choices=range(1, 51), metavar="N", default=5, help="for each phrase")
    enroll.add_argument("--keep", type=Path, metavar="FOLDER", help="save the recordings and a manifest there")
    add_training(train, enroll)
    align = command("align", "FILE TRANSCRIPT", *MODEL, "dictionary")
    align.add_argument("file", type=Path, metavar="FILE", help="audio or video")
    align.add_argument("transcript", metavar="TRANSCRIPT", help="a text file, or the words themselves")
    align.add_argument("--format", choices=["tsv", "json", "textgrid"], default="tsv")
    align.add_argument("--phones", action="store_true", help="list phones instead of words; needs a model of phones")
    lm = command("lm", "TEXT ... --out FILE")
    lm.add_argument("texts", nargs="+", type=Path, metavar="TEXT", help="plain text, with no sentence across lines")
    lm.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="an ARPA file, compressed if it ends in .gz"
    )
    lm.add_argument("--order", type=int, choices=range(1, 6), default=3)
    dictate = command("dictate", "", *LIVE, *SOCKETS, *DICTATION, "paused")
    dictate.add_argument(
        "--no-own-daemon", dest="own_daemon", action="store_false", help="wait for a daemon, instead of starting one"
    )
    bar = command("bar", "", *SOCKETS)
    bar.add_argument("--json", action="store_true", help="in waybar's format")
    service = command("service", "ACTION")
    service.add_argument("action", choices=GUIDES["service"].actions, metavar="ACTION", help=SUPPRESS)
    service.add_argument("--dictate", action="store_true", help="start dictation with the graphical session too")
    command("doctor", "", *MODEL, *SOCKETS, "device")
    keys = command("keys", "[NAME ...]")
    keys.add_argument("names", nargs="*", metavar="NAME", help="write NAME.key here, and admit whoever has it")
    keys.add_argument("--revoke", action="store_true", help="admit them no longer")
    words = command("words", "ACTION [NAME ...]")
    words.add_argument("action", choices=GUIDES["words"].actions, metavar="ACTION", help=SUPPRESS)
    words.add_argument("names", nargs="*", metavar="NAME", help="as it is written; put quotes around a phrase")
    command("devices", "")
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
    for name, names in settings.items():
        add_settings(commands.choices[name], names, GUIDES[name].main)
    return parser
