"""What the commands that read and write files share."""

import sys
from argparse import Namespace
from contextlib import AbstractContextManager, redirect_stdout
from pathlib import Path

from streamasr.outputs import STDOUT, Outputs, descriptor_of
from streamasr.paths import user_path
from streamasr.settings import FILES, Settings, user_config


def warn(message: object) -> None:
    print(f"streamasr: {message}", file=sys.stderr)


def source_file(name: str) -> Path:
    return Path("/dev/stdin" if name == "-" else name)


def recognizer_files(settings: Settings) -> list[Path]:
    """Return the files, and the model's folder, that a recognizer with these settings reads."""
    names = [getattr(settings, name) for name in FILES if name != "lattices"]
    names += [] if settings.model in ("parakeet", "sphinx") else [settings.model]
    return [user_path(name) for name in names if name]


def outputs_of(arguments: Namespace, *inputs: Path) -> Outputs:
    return Outputs([arguments.config or user_config(), *inputs], arguments.overwrite)


def printing_beside(output: Path) -> AbstractContextManager[object]:
    """Keep what is printed out of an output that goes to standard output."""
    return redirect_stdout(sys.stderr if descriptor_of(output) == STDOUT else sys.stdout)
