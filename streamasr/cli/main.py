"""The `streamasr` command. A subcommand's module is imported only to run it, so that `ctl` starts at once."""

import os
import sys
from argparse import Namespace
from functools import partial
from importlib import import_module
from io import TextIOWrapper

from streamasr.cli.parser import build_parser
from streamasr.errors import StreamasrError
from streamasr.settings import Settings, load_settings

EXTRAS = {"sklearn": "train", "matplotlib": "train"} | dict.fromkeys(
    ["aiohttp", "ifaddr", "prometheus_client", "wyoming", "zeroconf"], "serve"
)


def parse(argv: list[str] | None) -> Namespace:
    """`settings()` on the result reads the settings file anew, under the flags."""
    arguments = build_parser().parse_args(argv)
    flags = {name: value for name, value in vars(arguments).items() if name in Settings.__struct_fields__}
    arguments.flags = flags
    arguments.settings = partial(load_settings, arguments.config, **flags)
    return arguments


def main(argv: list[str] | None = None) -> int:
    arguments = parse(argv)
    if isinstance(sys.stdout, TextIOWrapper) and sys.stdout.encoding.lower() != "utf-8":
        sys.stdout.reconfigure(errors="backslashreplace")  # A name that the locale cannot show must not end a command.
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
